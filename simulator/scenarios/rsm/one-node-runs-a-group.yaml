description: >
  A cluster of one node runs all three members, and has no condition about redundancy.
steps:
  - {inject: node-loss, into: node/node-2}
  - {inject: node-loss, into: node/node-3}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {expect: pods, count: 3, has: {spec: {nodeName: node-1}}}
  - {expect: rsm, where: {status: {conditions: [type: Redundant]}}, count: 0}
  - {expect: events, where: {reason: SharedNode}, count: 0}
