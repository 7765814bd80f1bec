description: After three tries the request has failed, the leader stays, and the group is Ready.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 2}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: failing-action, into: switchover}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Failed, message: "the leader stayed through 3 tries*"}}}
  - {expect: rsm/etcd, is: Ready, for: 1m}
  - {expect: service/etcd, routesTo: [etcd-0]}
  - {expect: jobs, count: 3}
