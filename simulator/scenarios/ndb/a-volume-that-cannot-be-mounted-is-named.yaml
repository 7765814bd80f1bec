description: The ConfigMap that a new pod mounts is gone, and a quota keeps the operator from making it again.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: exhausted-quota, into: configmaps}
  - delete: configmap/db-config
  - delete: pod/db-mgmd-1
  - {expect: ndb/db, is: Degraded, because: "db-mgmd-1: a volume cannot be mounted*db-config", within: 30s}
  - {expect: events, where: {type: Warning, reason: MountFailed, involvedObject: {kind: NdbCluster}}, count: 1}
  - heal: exhausted-quota
  - {expect: ndb/db, is: Ready}
