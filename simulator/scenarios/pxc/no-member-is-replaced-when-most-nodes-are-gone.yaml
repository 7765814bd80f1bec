description: Two of three nodes are deleted, and later register again with their volumes.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-loss, into: node/node-1}
  - {inject: node-loss, into: node/node-2}
  - {expect: pxc/db, is: error, because: "nodes seem to be gone"}
  - {expect: history, of: [delete pvc/*], equals: [], for: 5m}
  - heal: node-loss
  - {expect: pxc/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1s}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
