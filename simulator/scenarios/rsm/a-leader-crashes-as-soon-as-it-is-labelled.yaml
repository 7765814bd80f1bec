description: The first leader crashes at once. If the pod watch lags, the cache never showed its label.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: crash
    into: pod/etcd-0
  - expect: service/etcd
    routesTo: [etcd-1]
    within: 10s
