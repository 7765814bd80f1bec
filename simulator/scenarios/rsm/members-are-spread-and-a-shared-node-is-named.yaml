description: >
  Members are spread with no rule in the template. After a drain two share a node, and the status names it until one
  moves.
steps:
  - {addNode: node-1b, zone: zone-1}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {template: {spec: {topologySpreadConstraints: null}}}}
  - {expect: rsm/etcd, is: Redundant}
  - expect: rsm/etcd
    has: {status: {serving: 3/3, members: [{name: etcd-0, role: leader, node: node-1*}, node: node-2, node: node-3]}}
  - {inject: cordon, into: node/node-1b}
  - {drain: pod/etcd-2}
  - {expect: rsm/etcd, is: not Redundant, because: "SharedNode: the loss of node node-? would stop the database*etcd-2"}
  - {expect: rsm/etcd, is: Ready}
  - {expect: events, where: {reason: SharedNode}, count: 1}
  - heal: cordon
  - delete: pod/etcd-2
  - {expect: rsm/etcd, is: Redundant}
