description: >
  A probe prints a role that the spec does not have.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: unknown-role, into: pod/etcd-2}
  - expect: rsm/etcd
    is: Degraded
    because: 'UnknownRole: etcd-2: the role probe prints "standby", and spec.roles has only leader, follower, learner'
    within: 30s
  - {expect: events, where: {reason: UnknownRole}, count: 1, for: 1m}
  - heal: unknown-role
  - {expect: rsm/etcd, is: Ready}
