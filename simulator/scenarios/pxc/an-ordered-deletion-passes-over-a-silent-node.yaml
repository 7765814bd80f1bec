description: The resource goes although one pod cannot. That pod's claim goes when its node returns.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {metadata: {finalizers: [delete-pxc-pods-in-order, delete-pxc-pvc]}}}
  - {expect: pxc/db, is: Ready}
  - {inject: node-failure, into: pod/db-pxc-2}
  - delete: pxc/db
  - {expect: pxc/db, is: gone, within: 2m}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-pxc-2, delete pod/db-pxc-1, delete pod/db-pxc-0]}
  - {expect: pvc, count: 1}
  - heal: node-failure
  - {expect: pvc, is: gone}
