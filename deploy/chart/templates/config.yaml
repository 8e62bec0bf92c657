{{- if .Values.config }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "stowage.metadata" (list . dict) | nindent 2 }}
data: {{- merge (dict "providers.yaml" (toYaml .Values.config)) .Values.files | toYaml | nindent 2 }}
{{- else if .Values.files }}
{{- fail "files go in the ConfigMap of config, which is empty" }}
{{- end }}
