description: The leave command fails. The pod stays, Degraded names the Job, and deleting that Job tries again.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: failing-action
    into: member-leave
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Degraded
    because: look at Job etcd-2-2-member-leave
    for: 10m
  - expect: events
    where: {type: Warning, involvedObject: {kind: ReplicatedStateMachine}}
    count: 1
    has: {reason: MEMBER-LEAVE, message: "*etcd-2-2-member-leave*"}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave

  - heal: failing-action
  - delete: job/etcd-2-2-member-leave
  - expect: rsm/etcd
    is: Ready
  - expect: rsm/etcd
    is: not Degraded
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave-r2
      - delete pod/etcd-2
