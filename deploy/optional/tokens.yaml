# tools/manifests.sh writes this from the chart.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: stowage-tokens, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: stowage-tokens, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stowage-tokens}
subjects: [{kind: ServiceAccount, name: stowage, namespace: "kube-system"}]
---
# Lets `stowage run` mint a join token for each launch. It still cannot read a Secret. RBAC cannot limit which Secrets
# it creates, so the policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: stowage-tokens}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}
  matchConditions:
    - name: by-stowage
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:stowage'
  validations:
    - message: Stowage may create no Secret but a bootstrap token that expires, and that only joins nodes
      reason: Forbidden
      # A Secret's values are in base64. These two are system:bootstrappers:{kubeadm,k3s}:default-node-token.
      expression: >-
        object.type == 'bootstrap.kubernetes.io/token' && object.metadata.name.startsWith('bootstrap-token-') &&
        has(object.data) && 'expiration' in object.data && size(object.data['expiration']) > 0 &&
        'auth-extra-groups' in object.data && string(object.data['auth-extra-groups']) in [
          'c3lzdGVtOmJvb3RzdHJhcHBlcnM6a3ViZWFkbTpkZWZhdWx0LW5vZGUtdG9rZW4=',
          'c3lzdGVtOmJvb3RzdHJhcHBlcnM6azNzOmRlZmF1bHQtbm9kZS10b2tlbg==']
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: stowage-tokens}
spec:
  policyName: stowage-tokens
  validationActions: [Deny]
