# The cluster of dryrun_test.go. No controller runs in it.
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: full}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: full, name: default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: hooked}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: hooked, name: default}}
---
# It has the name of the StatefulSet's replacement.
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: db-0}, spec: {containers: [{name: app, image: "db:1"}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec: {containers: [{name: app, image: "web:1", env: [{name: PASSWORD, value: hunter2}]}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: floating}
spec:
  selector: {matchLabels: {app: floating}}
  template:
    metadata: {labels: {app: floating}}
    spec: {containers: [{name: app, image: "web:latest", env: [{name: PASSWORD, value: hunter2}]}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: retired}
spec:
  replicas: 0
  selector: {matchLabels: {app: retired}}
  template:
    metadata: {labels: {app: retired}}
    spec: {containers: [{name: app, image: "web:latest"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: no-account}
spec:
  selector: {matchLabels: {app: no-account}}
  template:
    metadata: {labels: {app: no-account}}
    spec: {serviceAccountName: gone, containers: [{name: app, image: "web:1"}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: shop, name: db}
spec:
  serviceName: db
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: shop, name: queue}
spec:
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec: {containers: [{name: app, image: "queue:latest"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: shop, name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: "agent:1"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: shop, name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec: {containers: [{name: app, image: "logs:latest"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: full, name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec: {containers: [{name: app, image: "web:1"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: full, name: floating}
spec:
  selector: {matchLabels: {app: floating}}
  template:
    metadata: {labels: {app: floating}}
    spec: {containers: [{name: app, image: "web:latest"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: hooked, name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "web:1"}]}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: full, name: pods}, spec: {hard: {pods: "1"}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pods}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  variables: [{name: kind, expression: "object.metadata.ownerReferences[0].kind"}]
  validations:
    - expression: "!object.spec.containers[0].image.endsWith(':latest')"
      messageExpression: "object.spec.containers[0].image + ' is not pinned'"
    # The rest refuse a pod that is not as its controller would make it.
    - expression: "object.metadata.ownerReferences[0].controller && object.metadata.ownerReferences[0].name == object.metadata.labels.app"
    - expression: >-
        variables.kind != 'StatefulSet' || object.metadata.labels['statefulset.kubernetes.io/pod-name'] == object.spec.hostname &&
        object.spec.volumes.exists(v, has(v.persistentVolumeClaim) && v.persistentVolumeClaim.claimName == 'data-db-0')
    - expression: >-
        variables.kind != 'DaemonSet' || object.spec.tolerations.exists(t, t.key == 'node.kubernetes.io/unschedulable') &&
        object.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0].values == ['worker-1']
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pods}
spec: {policyName: pods, validationActions: [Deny]}
---
# Its Service does not exist.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: down}
webhooks:
  - name: down.shakedown.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: hooked, name: gone}}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: hooked}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {kind: ClusterRole, name: reader}
subjects: [{kind: User, name: reader}, {kind: User, name: shop-only}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: documented}
roleRef: {kind: ClusterRole, name: shakedown-dry-run}
subjects: [{kind: User, name: documented}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: shop, name: shop-only}
roleRef: {kind: ClusterRole, name: shakedown-dry-run}
subjects: [{kind: User, name: shop-only}]
