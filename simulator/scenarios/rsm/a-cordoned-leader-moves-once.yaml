description: A cordoned leader hands over once, passing over a candidate on a cordoned node. With every node cordoned it stays.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: cordon, into: pod/etcd-1}
  - {expect: history, of: [create job/*], equals: [], for: 30s}
  - {inject: cordon, into: pod/etcd-0}
  - expect: rsm/etcd
    has: {status: {switchover: {cause: Cordon, phase: Succeeded, from: etcd-0, to: etcd-2}}}
  - {inject: cordon, into: pod/etcd-2}
  - {expect: service/etcd, routesTo: [etcd-2], for: 2m}
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*, "delete pod/etcd-?"], equals: [create job/etcd-1-0-switchover]}
