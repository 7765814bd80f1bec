description: Role labels cannot be written while the RSM is paused. Degraded says so, and only for as long as that lasts.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {paused: true}}}
  - {inject: failing-writes, into: pods}
  - {inject: election, into: pod/etcd-1}
  - {expect: rsm/etcd, is: Degraded, because: could not patch Pod}
  - heal: failing-writes
  - {expect: service/etcd, routesTo: [etcd-1]}
  - {expect: rsm/etcd, is: not Degraded}
