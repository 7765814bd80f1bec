# The built-in kinds that web.yaml lacks. A List makes kubectl check the objects by another route.
apiVersion: v1
kind: List
items:
  - { apiVersion: v1, kind: Namespace, metadata: { name: other } }
  - { apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { a: "1", b: "2" } }
  - { apiVersion: v1, kind: Secret, metadata: { name: password }, data: { a: YQ== } }
  - { apiVersion: v1, kind: ServiceAccount, metadata: { name: robot } }
  - { apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: { name: lock }, spec: { holderIdentity: me } }
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { name: db }
    spec: { minAvailable: 1, selector: { matchLabels: { app: db } } }
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: { name: reader }
    rules: [{ apiGroups: [""], resources: [pods], verbs: [get] }]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: { name: reader }
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader }
    subjects: [{ kind: ServiceAccount, namespace: default, name: robot }]
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: { name: db }
    spec:
      selector: { matchLabels: { app: db } }
      template:
        metadata: { labels: { app: db } }
        spec: { containers: [{ name: db, image: "db:1", readinessProbe: { tcpSocket: { port: 1 } } }] }
      volumeClaimTemplates:
        - metadata: { name: data }
          spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: { name: logs }
    spec:
      selector: { matchLabels: { app: logs } }
      template:
        metadata: { labels: { app: logs } }
        spec: { containers: [{ name: logs, image: "logs:1" }] }
  - apiVersion: batch/v1
    kind: Job
    metadata: { name: once }
    spec:
      template:
        spec: { restartPolicy: Never, containers: [{ name: once, image: "once:1" }] }
