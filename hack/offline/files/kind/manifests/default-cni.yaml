# kind applies this where a published image has its network add-on.
# Here each node routes for itself, and only needs to see the others.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: route-pods
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: route-pods
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: route-pods}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}
