description: An orphaned group keeps its claims, even if the operator learns of it only once the orphaning is over.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
  - {expect: rsm/etcd, is: Ready}
  - inject: operator-down
  - {delete: rsm/etcd, cascade: orphan}
  - wait: 10s
  - heal: operator-down
  - {expect: rsm/etcd, is: gone}
  - {expect: history, of: [delete pvc/*, delete pod/*], equals: [], for: 1m}
