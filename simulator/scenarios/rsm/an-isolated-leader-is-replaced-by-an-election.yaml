description: >
  The leader's node is cut from everything. The others elect a leader, and the operator runs no Job.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: partition, into: pod/etcd-0}
  - {expect: service/etcd, routesTo: [etcd-1], within: 5s, for: 2m}
  - {expect: rsm/etcd, is: Available, within: 0s}
  - heal: partition
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*], equals: []}
