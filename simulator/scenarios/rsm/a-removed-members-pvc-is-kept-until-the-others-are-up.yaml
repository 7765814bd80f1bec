description: With no leave action, a leaver's claim may be what brings the quorum back. It stays until the rest are up.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 4, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, membershipReconfiguration: null}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: unschedulable, into: pod/etcd-1}
  - delete: pod/etcd-1
  - {expect: pod/etcd-1, has: {status: {phase: Pending}}}
  - {patch: rsm/etcd, with: {spec: {replicas: 3}}}
  - {expect: pod/etcd-3, is: gone}
  - {expect: pvc/data-etcd-3, for: 1m}
  - heal: unschedulable
  - {expect: pvc/data-etcd-3, is: gone}
  - {expect: rsm/etcd, is: Ready}
