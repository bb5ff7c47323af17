# Who job.yaml runs as. Apply existing-roles.yaml too, and bind each further role whose flag you give.
# A run needs these to clean up, so delete them only once its pod is gone.
apiVersion: v1
kind: Namespace
metadata:
  name: shakedown
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shakedown, namespace: shakedown}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: shakedown-job}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shakedown}
subjects:
  - {kind: ServiceAccount, name: shakedown, namespace: shakedown}
