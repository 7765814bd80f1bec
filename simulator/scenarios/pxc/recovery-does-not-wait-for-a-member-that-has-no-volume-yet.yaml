description: >
  The replaced member has no node to go to when the other two crash. It holds nothing, so they recover without it.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-loss, into: pod/db-pxc-1}
  - {expect: pxc/db, has: {status: {replacement: {phase: Joining}}}}
  - {inject: crash, into: pod/db-pxc-0}
  - {inject: crash, into: pod/db-pxc-2}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-0], hasLostWrites: false}}
  - addNode: node-4
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: pxc/db, is: Ready}
