description: >
  The switchover Job succeeds but leadership stays put. Three tries over the candidates, then Degraded and no leave.
  When leadership moves anyway, the flow goes on.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: election
    into: pod/etcd-2
  - expect: service/etcd
    routesTo: [etcd-2]
  - wait: 5s
  - inject: idle-action
    into: switchover
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Degraded
    because: etcd-2-2-switchover-r3
    for: 5m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-switchover
      - create job/etcd-2-2-switchover-r2
      - create job/etcd-2-2-switchover-r3
  - expect: job/etcd-2-2-switchover-r2
    has: {spec: {template: {spec: {containers: [{env: [{name: KB_RSM_TARGET_HOST, value: etcd-1.etcd-headless}]}]}}}}

  - inject: election
    into: pod/etcd-1
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave
      - delete pod/etcd-2
