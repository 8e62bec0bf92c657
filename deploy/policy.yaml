# tools/manifests.sh writes this from the chart.
# RBAC cannot limit a patch to some fields, and the right to patch pods would let `stowage run` change their images.
# This holds it to its own toleration and the deletion cost. It needs Kubernetes 1.30 or later.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: stowage-pods}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status]}
  matchConditions:
    - name: by-stowage
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:stowage'
  variables:
    # Each part before and after, as a map, so that fields that Kubernetes adds later are covered too.
    - {name: spec, expression: "[dyn(oldObject.spec), dyn(object.spec)]"}
    - {name: metadata, expression: "[dyn(oldObject.metadata), dyn(object.metadata)]"}
    - {name: annotations, expression: "variables.metadata.map(m, has(m.annotations) ? m.annotations : {})"}
    - {name: tolerations, expression: "variables.spec.map(s, has(s.tolerations) ? s.tolerations : [])"}
  validations:
    - message: Stowage may change nothing in a pod's spec but its tolerations
      reason: Forbidden
      expression: >-
        variables.spec.all(one, one.all(key, key == 'tolerations' ||
          variables.spec.all(other, key in other && other[key] == one[key])))
    - message: Stowage may only add tolerations, each for one value of the taint stowage.dev/steering
      reason: Forbidden
      expression: >-
        variables.tolerations[0].all(t, t in variables.tolerations[1]) &&
        variables.tolerations[1].all(t, t in variables.tolerations[0] ||
          (has(t.key) && t.key == 'stowage.dev/steering' && has(t.value) && has(t.effect) && t.effect == 'NoSchedule'))
    - message: Stowage may change nothing in a pod's metadata but its annotations
      reason: Forbidden
      # The API server itself keeps the last two.
      expression: >-
        variables.metadata.all(one, one.all(key, key in ['annotations', 'generation', 'managedFields'] ||
          variables.metadata.all(other, key in other && other[key] == one[key])))
    - message: Stowage may change no annotation of a pod but its deletion cost
      reason: Forbidden
      expression: >-
        variables.annotations.all(one, one.all(key,
          key in ['controller.kubernetes.io/pod-deletion-cost', 'stowage.dev/pod-deletion-cost'] ||
          variables.annotations.all(other, key in other && other[key] == one[key])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: stowage-pods}
spec:
  policyName: stowage-pods
  validationActions: [Deny]
