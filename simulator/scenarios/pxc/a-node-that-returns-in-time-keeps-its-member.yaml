description: A deleted node registers again before the five minutes are over.
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-loss, into: pod/db-pxc-1}
  - {expect: pxc/db, has: {status: {replacement: {phase: Pending}}}}
  - heal: node-loss
  - {expect: pxc/db, has: {status: {replacement: {phase: Cancelled}}}}
  - {expect: pxc/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: [], for: 10m}
