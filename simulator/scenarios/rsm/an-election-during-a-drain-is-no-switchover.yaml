description: >
  The Job is too slow, so the evicted leader stops and the others elect. The switchover is not said to have succeeded.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: slow-action, into: switchover}
  - {drain: pod/etcd-0, within: 20s}
  - {expect: service/etcd, routesTo: [etcd-1]}
  - heal: slow-action
  - {expect: rsm/etcd, has: {status: {switchover: {phase: Failed, message: "etcd-1 leads, but etcd-0 was not seen*"}}}}
  - {expect: events, where: {reason: SwitchoverSucceeded}, count: 0}
  - {expect: rsm/etcd, is: Ready}
