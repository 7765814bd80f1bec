description: A cluster that deletes its claims is made again under the same name, while the operator's view lags.
steps:
  - apply: &manifest ../../manifests/pxc.yaml
    with: &with {metadata: {finalizers: [delete-pxc-pvc]}, spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - inject: slow-watches
  - delete: pxc/db
  - expect: pxc/db
    is: gone
  - apply: *manifest
    with: *with
  - expect: pxc/db
    is: ready
  - heal: slow-watches
  - expect: history
    of: [create pvc/*, delete pvc/*]
    equals: [create pvc/datadir-db-pxc-0, delete pvc/datadir-db-pxc-0, create pvc/datadir-db-pxc-0]
    for: 15s
