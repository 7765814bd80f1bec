description: The silent member stays recorded and keeps its claim, and a resume waits for it.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-failure, into: pod/db-pxc-1}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused, because: db-pxc-1, has: {status: {galera: {members: 3}}}, within: 2m}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: pxc/db, is: error, because: recovery waits for db-pxc-1}
  - heal: node-failure
  - {expect: pxc/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1s}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
