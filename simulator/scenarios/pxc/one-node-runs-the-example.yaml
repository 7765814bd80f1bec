description: With one node to choose from, the example starts, and status says nothing of redundancy.
steps:
  - {inject: cordon, into: node/node-2}
  - {inject: cordon, into: node/node-3}
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - {expect: events, where: {type: Warning, reason: SharedNode}, count: 0}
