description: The leader's node dies and its pod cannot finish terminating. The Service selects only the new leader.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: node-failure
    into: pod/etcd-0
  - delete: pod/etcd-0
  - expect: service/etcd
    routesTo: [etcd-1]
    within: 10s
    for: 2m
  - expect: pod/etcd-0
    has: {metadata: {deletionTimestamp: "*", labels: {kubeblocks.io/role: null}}}
  - heal: node-failure
  - expect: rsm/etcd
    is: Ready
