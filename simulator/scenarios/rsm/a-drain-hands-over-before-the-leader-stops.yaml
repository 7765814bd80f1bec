description: >
  A plain drain evicts the leader at once. It keeps running until it has handed over, so there is no election.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {addNode: node-4}
  - {drain: pod/etcd-0, within: 15s}
  - {expect: service/etcd, routesTo: [etcd-1], within: 0s}
  - {expect: group/etcd, has: {leader: etcd-1, failovers: 0}}
  - {expect: rsm/etcd, has: {status: {switchover: {phase: Succeeded, from: etcd-0, to: etcd-1}}}}
  - {expect: rsm/etcd, is: Ready}
