description: >
  All die while node 0 takes a full copy. It then has no UUID and claims to be safe to bootstrap, and is not chosen.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: slow-action
    into: state-transfer
  - delete: pvc/datadir-db-pxc-0
  - delete: pod/db-pxc-0
  - expect: galera/db
    has: {joining: [db-pxc-0]}
  - inject: crash
    into: pods
  - heal: slow-action
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-1], hasLostWrites: false}
