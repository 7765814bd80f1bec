description: >
  The automatic handover from a leader that is not Ready fails. The status says why no client can write, and a
  request is carried out.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: failing-action, into: switchover}
  - {inject: partition, into: pod/etcd-0, from: [control-plane]}
  - {expect: rsm/etcd, is: not Available, because: "LeaderNotReady: the leader, etcd-0, is not Ready*node node-1"}
  - {expect: rsm/etcd, has: {status: {switchover: {cause: NotReady, phase: Failed}}}}
  - heal: failing-action
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/switchover: etcd-2}}}}
  - {expect: rsm/etcd, has: {status: {switchover: {cause: Request, phase: Succeeded, to: etcd-2}}}, within: 15s}
  - {expect: service/etcd, routesTo: [etcd-2]}
