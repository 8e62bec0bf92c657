# tools/manifests.sh writes this from the chart.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stowage
  namespace: "kube-system"
  labels: {"app.kubernetes.io/name":"stowage"}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: stowage}
---
# Runs `stowage run`. It needs the ConfigMap `stowage`, and reads the Secrets `stowage-cloud` and `stowage-join` if they
# exist. See docs/controller.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stowage
  namespace: "kube-system"
  labels: {"app.kubernetes.io/name":"stowage"}
spec:
  replicas: 2
  # A new pod may need the node of an old one.
  strategy:
    rollingUpdate: {maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: stowage}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stowage
      annotations:
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: stowage
      priorityClassName: "system-cluster-critical"
      dnsPolicy: Default
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        # Not on a machine that it may terminate, nor on one of Karpenter's: when a migration had drained the last of
        # those, it would have nowhere to run. The nodes of both have the label of a pool.
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: karpenter.sh/nodepool, operator: DoesNotExist}
                  - {key: stowage.dev/claim, operator: DoesNotExist}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: stowage}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: stowage}
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stowage
          image: "localhost/stowage:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --config=/etc/stowage/providers.yaml
            - --listen=:8080
            - --steering=reserve
            - --log-level=info
            - --log-format=text
          envFrom:
            - secretRef: {name: stowage-cloud, optional: true}
          ports:
            - {name: http, containerPort: 8080}
          # It fails once the leader's loop has stood still for 15 minutes.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/stowage, readOnly: true}
      volumes:
        - name: settings
          projected:
            defaultMode: 288 # 0440
            sources:
              - configMap: {name: stowage}
              - secret: {name: stowage-join, optional: true}
