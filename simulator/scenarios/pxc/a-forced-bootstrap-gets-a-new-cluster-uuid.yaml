description: >
  The node with the newest writes is missing, and a person forces an older one. When the missing node returns it takes a
  full copy, rather than diverge.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 2}}}
  - expect: pxc/db
    is: ready
  - inject: unschedulable
    into: pod/db-pxc-0
  - delete: pod/db-pxc-0
  - wait: 10s
  - inject: node-failure
    into: pod/db-pxc-1
  - heal: unschedulable
  - expect: galera/db
    has: {waiting: [db-pxc-0]}
  - patch: pxc/db
    with: {metadata: {annotations: {percona.com/force-bootstrap: db-pxc-0}}}
  - expect: galera/db
    has: {writer: db-pxc-0, hasLostWrites: true}
  - wait: 10s
  - heal: node-failure
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1], bootstraps: [db-pxc-0, db-pxc-0]}
  - expect: pxc/db
    is: ready
    has: {status: {galera: {uuid: "00000002-*"}}}
