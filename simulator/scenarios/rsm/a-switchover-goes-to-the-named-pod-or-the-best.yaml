description: Each request runs one Job. Asking again for the pod that now leads runs none.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-2}}}
  - expect: rsm/etcd
    is: Ready
    has:
      metadata: {annotations: {quorate.dev/switchover: null}}
      status: {switchover: {phase: Succeeded, from: etcd-0, to: etcd-2}}
  - {expect: service/etcd, routesTo: [etcd-2], within: 1s}
  - {expect: events, where: {reason: SwitchoverSucceeded, message: etcd-2 leads}, within: 1s}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-2}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Succeeded, message: etcd-2 already leads}}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Succeeded, from: etcd-2, to: etcd-0}}}
  - {expect: service/etcd, routesTo: [etcd-0], for: 1m}
  - expect: history
    of: [create job/*]
    equals: [create job/etcd-1-0-switchover, create job/etcd-1-2-switchover]
