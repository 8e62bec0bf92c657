# docs/controller.md describes installing. A cluster has one Stowage, so its objects' names are fixed.

image:
  repository: localhost/stowage # as ./dev image names it
  tag: "" # by default the chart's appVersion
  digest: "" # takes the place of the tag
  pullPolicy: IfNotPresent
  pullSecrets: []

# The providers file. If this is empty, make the ConfigMap `stowage` with the key providers.yaml yourself.
config: {}
# Further files for it to name, such as a boot template. Secrets belong in the Secret `stowage-join`.
files: {}

# Whether it may create bootstrap tokens. By default it may if `config` joins machines with a token and has no tokenFile.
mintTokens: null
steering: reserve
log: {level: info, format: text}
# Further arguments of `stowage run`.
extraArgs: []

# Each needs a node of its own that belongs to no pool, so a cluster with one such node takes 1.
replicas: 2
priorityClassName: system-cluster-critical
podDisruptionBudget: {enabled: true}
resources:
  requests: {cpu: 250m, memory: 512Mi}
nodeSelector: {kubernetes.io/os: linux}
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
# The cluster's DNS may itself be waiting for a node.
dnsPolicy: Default
hostNetwork: false
port: 8080
env: []
podLabels: {}
podAnnotations: {}

# EKS Pod Identity needs neither of these. Keys can go in the Secret `stowage-cloud`, as environment variables.
workloadIdentity:
  aws: {roleArn: ""}
  azure: {clientId: "", tenantId: ""}
serviceAccount: {annotations: {}}

# They are upgraded with the release, and outlast it.
crds: {install: true}

# The first two need the Prometheus Operator. The dashboard is a ConfigMap, for Grafana's sidecar.
serviceMonitor: {enabled: false, labels: {}, interval: 30s}
alerts: {enabled: false, labels: {}}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
