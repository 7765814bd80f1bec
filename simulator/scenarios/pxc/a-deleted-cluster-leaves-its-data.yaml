description: With no finalizer the children go, and the claims, passwords and certificates stay.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - delete: pxc/db
  - expect: pods
    is: gone
  - expect: services
    is: gone
  - expect: pvc/datadir-db-pxc-0
  - expect: secrets
    count: 5
