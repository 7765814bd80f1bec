description: With no switchover action and only a learner staying, the leader's leave is held back.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 2, membershipReconfiguration: {switchoverAction: null}}}
  - expect: rsm/etcd
    is: Ready
  - inject: election
    into: pod/etcd-1
  - expect: service/etcd
    routesTo: [etcd-1]
  - wait: 5s
  - inject: unreachable-agents
  - wait: 5s
  - patch: pod/etcd-0
    with: {metadata: {labels: {kubeblocks.io/role: learner}}}
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - expect: rsm/etcd
    is: Degraded
    because: etcd-1 is the last voter
    for: 1m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
