{{- define "stowage.subjects" -}}
[{kind: ServiceAccount, name: stowage, namespace: {{ .Release.Namespace | quote }}}]
{{- end }}

{{- define "stowage.isController" -}}
request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:stowage'
{{- end }}

{{/* Takes the root and further labels. */}}
{{- define "stowage.metadata" -}}
name: stowage
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{ merge (dict "app.kubernetes.io/name" "stowage") (last .) | toJson }}
{{- end }}

{{/* Not empty if some provider's boot data needs a token that its settings do not have. */}}
{{- define "stowage.needsTokens" -}}
{{- range $entry := .Values.config.providers }}
{{- range $section := omit $entry "name" "catalog" }}
{{- $join := $section.bootstrap | default $.Values.config.bootstrap | default dict }}
{{- $template := get $.Values.files ($join.templateFile | default "" | base) }}
{{- $takesToken := or (has $join.kind (list "k3s" "kubeadm")) (contains "stowage.token" $template) }}
{{- if and $takesToken (not $join.tokenFile) (not $section.aks) }}yes{{ end }}
{{- end }}
{{- end }}
{{- end }}
