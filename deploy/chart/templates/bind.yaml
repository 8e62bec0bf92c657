{{- if eq .Values.steering "bind" -}}
# The one further right that `stowage run --steering bind` needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stowage-bind}
rules:
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stowage-bind}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-bind}
subjects: {{ include "stowage.subjects" . }}
{{- end }}
