description: No Event is ever stored, and the labels are right all the same.
steps:
  - inject: lost-events
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - wait: 1m
  - inject: election
    into: pod/etcd-2
  - expect: service/etcd
    routesTo: [etcd-2]
    within: 35s
