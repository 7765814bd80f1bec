description: Two nodes die, so the third stops serving. It gives up its server, and the cluster is bootstrapped again.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: crash
    into: pod/db-pxc-0
  - inject: crash
    into: pod/db-pxc-1
  - expect: galera/db
    has: {primary: []}
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-0], hasLostWrites: false}
  - expect: pxc/db
    is: ready
