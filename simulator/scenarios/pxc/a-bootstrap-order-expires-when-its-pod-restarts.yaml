description: The chosen pod dies while it bootstraps. It comes back as a new incarnation, which gets a new order.
steps:
  - inject: slow-action
    into: bootstrap
  - apply: ../../manifests/pxc.yaml
  - expect: galera/db
    has: {bootstrapping: [db-pxc-0]}
  - inject: crash
    into: pod/db-pxc-0
  - expect: galera/db
    has: {bootstrapping: []}
  - heal: slow-action
  - expect: pxc/db
    is: ready
