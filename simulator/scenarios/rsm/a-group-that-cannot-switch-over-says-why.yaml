description: A target that cannot vote, a group with no leader, one that is stopped and one with no action are each refused.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 2, roles: [{name: leader, accessMode: ReadWrite, canVote: true, isLeader: true}, {name: replica, accessMode: Readonly, canVote: false, isLeader: false}]}}
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-1}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: etcd-1 has a role that cannot vote}}}
  - {inject: hang, into: pods}
  - {expect: pods, count: 2, has: {metadata: {labels: {kubeblocks.io/role: null}}}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: "the group has no leader*"}}}
  - patch: rsm/etcd
    with: {spec: {replicas: 0}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: "the group is stopped*"}}}
  - patch: rsm/etcd
    with: {spec: {membershipReconfiguration: {switchoverAction: null}}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: "the spec has no*switchoverAction*"}}}
  - {expect: history, of: [create job/*], equals: []}
