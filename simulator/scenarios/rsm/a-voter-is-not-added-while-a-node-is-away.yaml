description: >
  With no promote action a new member votes at once, which would cost the quorum. The join waits, and says for which
  node.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: {logSyncAction: null, promoteAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-failure, into: pod/etcd-1}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: rsm/etcd, is: Degraded, because: "MembersMissing: waiting for etcd-1*node node-2 is not Ready", for: 2m}
  - {expect: history, of: [create job/*], equals: []}
  - heal: node-failure
  - {expect: rsm/etcd, is: Ready}
