description: The node with a member's volume is deleted. The member gets a new volume, and copies the data.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - addNode: node-4
  - {inject: node-loss, into: pod/db-pxc-1}
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: history, of: [delete pvc/*], equals: [delete pvc/datadir-db-pxc-1]}
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
