# All that "shakedown virtual-kubelet" needs. Bind it to the account that the instances run as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shakedown-virtual-kubelet
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, delete]}
  - {apiGroups: [""], resources: [pods/status], verbs: [update]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, create]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # For the pods' environments.
  - {apiGroups: [""], resources: [secrets, configmaps, services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [get]}
  # Its UID tells this cluster's capsules from another's.
  - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
