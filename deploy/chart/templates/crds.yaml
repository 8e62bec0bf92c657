{{- /* Helm never upgrades a crds folder, and an old CRD drops the fields that a new controller stores. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
{{- range regexSplit "(?m)^---\\s*$" (.Files.Get "files/crds.yaml") -1 }}
---
{{ merge (fromYaml .) (dict "metadata" (dict "annotations" $keep)) | toJson }}
{{- end }}
{{- end }}
