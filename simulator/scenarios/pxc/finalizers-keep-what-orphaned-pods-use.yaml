description: The resource is deleted with --cascade=orphan. Its finalizers stop no node, and leave the claims and the Secrets.
steps:
  - apply: ../../manifests/pxc.yaml
    with:
      metadata: {finalizers: [delete-pxc-pods-in-order, delete-pxc-pvc, delete-ssl]}
      spec: {allowUnsafeConfigurations: false, unsafeFlags: {pxcSize: true}, pxc: {size: 2}}
  - {expect: pxc/db, is: ready}
  - {delete: pxc/db, cascade: orphan}
  - {expect: pxc/db, is: gone}
  - {expect: history, of: [delete pod/*, delete pvc/*, delete secret/*, delete statefulset/*], equals: [], for: 30s}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1]}}
