description: >
  A leader stalls while it deletes the PVC of a lost member, whose node then returns. The successor cancels the replacement,
  and makes that request fail.
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-loss, into: pod/db-pxc-1}
  - {expect: pxc/db, has: {status: {replacement: {phase: Pending}}}}
  - wait: 4m30s
  - mishap: old-leader:4
  - {expect: pxc/db, has: {status: {replacement: {phase: Deleting}}}}
  - wait: 3s
  - heal: node-loss
  - {expect: pxc/db, has: {status: {replacement: {phase: Cancelled}}}}
  - {expect: pxc/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1m}
