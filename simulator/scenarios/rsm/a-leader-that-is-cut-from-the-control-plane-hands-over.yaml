description: >
  The leader's node is cut from the control plane, and the engine notices nothing. Once Kubernetes empties the
  Service, the leader is handed over.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: partition, into: pod/etcd-0, from: [control-plane]}
  - {expect: pod/etcd-0, is: not Ready}
  - {expect: service/etcd, routesTo: [etcd-1], within: 10s}
  - {expect: rsm/etcd, has: {status: {switchover: {cause: NotReady, phase: Succeeded, from: etcd-0, to: etcd-1}}}}
  - {expect: rsm/etcd, is: Available, for: 10m}
  - {expect: group/etcd, has: {leader: etcd-1, failovers: 0}}
  - {say: The engine gives the lead back to that member.}
  - {inject: election, into: pod/etcd-0}
  - {expect: group/etcd, has: {leader: etcd-1}, within: 1m}
  - {expect: service/etcd, routesTo: [etcd-1]}
  - heal: partition
  - {expect: rsm/etcd, is: Ready}
