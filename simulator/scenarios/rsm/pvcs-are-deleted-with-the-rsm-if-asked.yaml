description: Stopping the group keeps its claims, whatever the policy. Deleting the RSM takes them, and not another's.
steps:
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data-etcd-0-backup, labels: {app: etcd}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}}}
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {spec: {replicas: 0}}
  - {expect: pods, count: 0}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1m}
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - {expect: rsm/etcd, is: Ready}
  - delete: rsm/etcd
  - {expect: rsm/etcd, is: gone}
  - {expect: pvc, count: 1, has: {metadata: {name: data-etcd-0-backup}}, for: 1m}
