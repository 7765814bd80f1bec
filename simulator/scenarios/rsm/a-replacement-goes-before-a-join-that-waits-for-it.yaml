description: >
  A join waits for its pod when a member's node is deleted. The lost member leaves first, and then both join.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: {logSyncAction: null, promoteAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: unschedulable, into: pod/etcd-3}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: pod/etcd-3}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1]}}
  - heal: unschedulable
  - {expect: rsm/etcd, is: Ready}
  - expect: history
    of: [create job/*]
    equals: [create job/*-2-member-leave, create job/*-3-member-join, create job/*-2-member-join]
