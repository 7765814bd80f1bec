description: >
  A former leader comes back and claims to lead. The Service stays with the pod that took over, and leads nowhere while
  that one is down.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: hang, into: pod/etcd-0}
  - {expect: service/etcd, routesTo: [etcd-1]}
  - wait: 15s
  - {inject: false-leader, into: pod/etcd-0}
  - heal: hang
  - {expect: service/etcd, routesTo: [etcd-1], within: 0s, for: 1m}
  - {expect: rsm/etcd, is: Degraded, because: "RivalLeaders: etcd-1, etcd-0"}
  - {inject: hang, into: pod/etcd-1}
  - {inject: hang, into: pod/etcd-2}
  - {expect: service/etcd, routesTo: [], for: 1m}
  - heal: false-leader
  - heal: hang
  - {expect: rsm/etcd, is: Ready}
