description: Writes move to the highest node within seconds of the writer's crash, and back when it has rejoined.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: crash
    into: pod/db-pxc-0
  - expect: galera/db
    has: {writer: db-pxc-2}
    within: 7s
  - expect: galera/db
    has: {writer: db-pxc-0, bootstraps: [db-pxc-0], outages: 1}
