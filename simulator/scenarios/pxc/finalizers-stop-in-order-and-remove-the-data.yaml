description: Node 0 goes last, and then the claims and the Secrets. Another controller's finalizer is left alone.
steps:
  - apply: ../../manifests/pxc.yaml
    with:
      metadata: {finalizers: [delete-pxc-pvc, example.com/hold, percona.com/delete-pxc-pods-in-order, delete-ssl]}
      spec: {allowUnsafeConfigurations: false}
  - expect: pxc/db
    is: ready
  - delete: pxc/db
  - expect: pxc/db
    has: {metadata: {finalizers: [example.com/hold]}}
  - expect: pvc
    is: gone
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-pxc-2, delete pod/db-pxc-1, delete pod/db-pxc-0]
  - patch: pxc/db
    with: {metadata: {finalizers: null}}
  - expect: secrets
    is: gone
