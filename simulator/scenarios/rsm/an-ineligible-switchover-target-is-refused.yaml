description: A stranger, a pod on a cordoned node, a pod that is down and a group with no candidate are each refused with the reason.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-7}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: "etcd-7 is not a member*"}}}
  - {expect: events, where: {type: Warning, reason: SwitchoverRefused}, within: 1s}
  - {inject: cordon, into: pod/etcd-1}
  - {inject: hang, into: pod/etcd-2}
  - wait: 30s
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-1}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: "etcd-1 is on a cordoned node*"}}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-2}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: etcd-2 is not Ready}}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Refused, message: "no other member is a healthy voter*"}}}
  - {expect: history, of: [create job/*], equals: []}
