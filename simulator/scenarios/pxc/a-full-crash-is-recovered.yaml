description: All three nodes die at once. They are level, so the lowest bootstraps.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: crash
    into: pods
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-0], hasLostWrites: false}
  - expect: pxc/db
    is: ready
