description: >
  Node 0 dies and loses its volume, node 1 stops later, and node 2 dies last. Node 0 returns first and founds nothing.
  When all are back, node 2 bootstraps.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: unschedulable
    into: pod/db-pxc-0
  - inject: crash
    into: pod/db-pxc-0
  - delete: pvc/datadir-db-pxc-0
  - delete: pod/db-pxc-0
  - wait: 10s
  - inject: unschedulable
    into: pod/db-pxc-1
  - delete: pod/db-pxc-1
  - wait: 10s
  - inject: node-failure
    into: pod/db-pxc-2
  - heal: unschedulable
  - expect: galera/db
    has: {waiting: [db-pxc-0, db-pxc-1]}
    for: 15s
  - heal: node-failure
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-2], hasLostWrites: false}
