{{- with .Values.serviceMonitor }}
{{- if .enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "stowage.metadata" (list $ dict) | nindent 2 }}
spec:
  clusterIP: None
  # A leader that cannot act is not ready, and its metrics say why.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: stowage}
  ports:
    - {name: http, port: {{ $.Values.port }}, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "stowage.metadata" (list $ .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: stowage}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "stowage.metadata" (list . .Values.alerts.labels) | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stowage-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.dashboard.labels }}
data:
  stowage.json: |- {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
