description: >
  A restarted pod claims to lead, then follows. The true leader, whose role never changed, ends up labelled, alone.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - delete: pod/etcd-2
  - expect: pod/etcd-2
    is: Ready
    has: {metadata: {deletionTimestamp: null, labels: {kubeblocks.io/role: follower}}}
  - expect: rsm/etcd
    is: Ready
  - inject: false-leader
    into: pod/etcd-2
  - expect: service/etcd
    routesTo: [etcd-2]
  - heal: false-leader
  - expect: service/etcd
    routesTo: [etcd-0]
    within: 5s
    for: 1m
  - expect: rsm/etcd
    is: Ready
  - expect: events
    where: {reason: RivalLeaders}
    count: 0
