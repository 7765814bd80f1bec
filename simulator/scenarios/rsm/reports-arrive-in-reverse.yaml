description: >
  While the operator is down a pod reports follower, nothing, follower and then leader. The Events arrive newest
  first, and the label stays leader.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: operator-down
  - inject: late-reports
  - inject: hang
    into: pod/etcd-1
  - wait: 10s
  - heal: hang
  - wait: 5s
  - inject: election
    into: pod/etcd-1
  - wait: 5s
  - heal: operator-down
  - wait: 5s
  - heal: late-reports
  - expect: service/etcd
    routesTo: [etcd-1]
    within: 1s
    for: 1m
  - expect: rsm/etcd
    is: Ready
