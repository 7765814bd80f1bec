description: >
  A member's node is deleted with its volume. The member leaves, gets a new PVC, and joins again.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: {logSyncAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-2, lostNode: node-3, phase: Succeeded}}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2], learners: [], failovers: 0}}
  - expect: history
    of: [create job/*, delete pvc/*]
    equals: [create job/*-2-member-leave, delete pvc/data-etcd-2, create job/*-2-member-join, create job/*-2-promote]
