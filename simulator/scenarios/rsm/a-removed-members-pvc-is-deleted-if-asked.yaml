description: A member's claim stays while its leave is under way and goes afterwards, so the member returns on a fresh one.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with:
      spec:
        replicas: 2
        persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
        membershipReconfiguration: {logSyncAction: null, promoteAction: null}
  - {expect: rsm/etcd, is: Ready}
  - {inject: slow-action, into: member-leave}
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - expect: jobs
  - {expect: history, of: [delete pvc/*], equals: [], for: 20s}
  - heal: slow-action
  - {expect: rsm/etcd, has: {status: {membership: {members: 1}}}}
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - {expect: rsm/etcd, is: Ready}
  - expect: history
    of: [create pvc/*, delete pvc/*, create job/*]
    equals: [delete pvc/data-etcd-1, create pvc/data-etcd-1, create job/etcd-3-1-member-join]
  - delete: rsm/etcd
  - {expect: pods, count: 0}
  - {expect: pvc, count: 2, for: 1m}
