description: After three tries that fail, a cordoned leader is left alone for five minutes and then moved.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 2}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: failing-action, into: switchover}
  - {inject: cordon, into: pod/etcd-0}
  - {expect: rsm/etcd, has: {status: {switchover: {cause: Cordon, phase: Failed}}}}
  - heal: failing-action
  - {expect: jobs, count: 3, for: 4m}
  - {expect: rsm/etcd, has: {status: {switchover: {cause: Cordon, phase: Succeeded, to: etcd-1}}}}
  - {expect: service/etcd, routesTo: [etcd-1]}
