description: >
  The new member joins while the operator is down, takes the last writes alone, and then cannot be scheduled.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-loss, into: pod/db-pxc-1}
  - {expect: pxc/db, has: {status: {replacement: {phase: Joining}}}}
  - inject: operator-down
  - addNode: node-4
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
  - {inject: unschedulable, into: pod/db-pxc-0}
  - {inject: unschedulable, into: pod/db-pxc-2}
  - delete: pod/db-pxc-0
  - delete: pod/db-pxc-2
  - wait: 20s
  - {inject: cordon, into: node/node-4}
  - delete: pod/db-pxc-1
  - wait: 10s
  - heal: unschedulable
  - heal: operator-down
  - {expect: pxc/db, is: error, because: recovery waits for db-pxc-1}
  - heal: cordon
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0, db-pxc-1], hasLostWrites: false}}
