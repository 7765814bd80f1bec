description: >
  The StatefulSet is gone as well when the operator learns of an orphaning deletion, so nothing shows that it was one. The
  claims stay, because the garbage collector decides.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
  - {expect: rsm/etcd, is: Ready}
  - inject: operator-down
  - {delete: rsm/etcd, cascade: orphan}
  - wait: 10s
  - delete: statefulset/etcd
  - heal: operator-down
  - {expect: rsm/etcd, is: gone}
  - {expect: pvc, count: 1, for: 1m}
