{{- $image := .Values.image }}
{{- $labels := merge (dict "app.kubernetes.io/name" "stowage") .Values.podLabels }}
{{- if .Values.workloadIdentity.azure.clientId }}{{ $_ := set $labels "azure.workload.identity/use" "true" }}{{ end }}
{{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString .Values.port) -}}
# Runs `stowage run`. It needs the ConfigMap `stowage`, and reads the Secrets `stowage-cloud` and `stowage-join` if they
# exist. See docs/controller.md.
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "stowage.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A new pod may need the node of an old one.
  strategy:
    rollingUpdate: {maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: stowage}
  template:
    metadata:
      labels: {{- toYaml $labels | nindent 8 }}
      annotations: {{- merge (dict) .Values.podAnnotations $scrape | toYaml | nindent 8 }}
    spec:
      serviceAccountName: stowage
      priorityClassName: {{ .Values.priorityClassName | quote }}
      dnsPolicy: {{ .Values.dnsPolicy }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with $image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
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
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stowage
          {{- $version := $image.digest | empty | ternary (print ":" ($image.tag | default .Chart.AppVersion)) (print "@" $image.digest) }}
          image: {{ print $image.repository $version | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - run
            - --config=/etc/stowage/providers.yaml
            - --listen=:{{ .Values.port }}
            - --steering={{ .Values.steering }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            {{- range .Values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          envFrom:
            - secretRef: {name: stowage-cloud, optional: true}
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          # It fails once the leader's loop has stood still for 15 minutes.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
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
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "stowage.metadata" (list . dict) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: stowage}
{{- end }}
