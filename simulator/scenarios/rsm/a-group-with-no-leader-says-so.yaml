description: >
  The members run but cannot reach each other. The group is not Available at once, and Degraded with one Warning soon
  after.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Available}
  - {expect: rsm/etcd, is: Ready}
  - {inject: partition, into: pod/etcd-0, from: [pod/etcd-1, pod/etcd-2]}
  - {inject: partition, into: pod/etcd-1, from: [pod/etcd-2]}
  - {expect: rsm/etcd, is: not Available, because: "NoLeader: no pod is the leader", within: 5s}
  - {expect: rsm/etcd, is: Degraded, because: NoLeader, within: 25s}
  - {expect: events, where: {reason: NoLeader}, count: 1, for: 2m}
  - heal: partition
  - {expect: rsm/etcd, is: Ready}
