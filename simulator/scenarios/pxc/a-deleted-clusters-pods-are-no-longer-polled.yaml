description: The resource is deleted and its pods are left running. The operator stops polling them.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - expect: galera/db
    has: {isPolled: true}
  - delete: pxc/db
    cascade: orphan
  - expect: galera/db
    has: {isPolled: false, primary: [db-pxc-0]}
    for: 1m
