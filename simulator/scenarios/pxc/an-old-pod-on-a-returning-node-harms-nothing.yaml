description: >
  A node that is only cut off is declared out of service. Its pod runs on beside its successor until the node is back.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - addNode: node-4
  - {inject: partition, into: pod/db-pxc-0}
  - {inject: out-of-service, into: pod/db-pxc-0}
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: galera/db, has: {waiting: [old db-pxc-0]}}
  - heal: partition
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], waiting: [], bootstraps: [db-pxc-0], hasLostWrites: false}}
  - {expect: pxc/db, is: Ready, for: 1m}
