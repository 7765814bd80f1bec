description: Only a voter that stays can take over. With pod 0 a learner there is none, and the operator says so.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: election
    into: pod/etcd-2
  - expect: service/etcd
    routesTo: [etcd-2]
  - wait: 5s
  - inject: unreachable-agents
  - wait: 5s
  - patch: pod/etcd-0
    with: {metadata: {labels: {kubeblocks.io/role: learner}}}
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - expect: rsm/etcd
    is: Degraded
    because: NoSwitchoverTarget
    for: 1m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
  - heal: unreachable-agents
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-switchover
      - create job/etcd-2-2-member-leave
      - delete pod/etcd-2
      - create job/etcd-2-1-member-leave
      - delete pod/etcd-1
