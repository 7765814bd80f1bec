description: The resource is deleted and made again. The volumes share one history, so the newest of them bootstraps.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: unschedulable
    into: pod/db-pxc-0
  - delete: pod/db-pxc-0
  - wait: 10s
  - delete: pxc/db
  - expect: pods
    is: gone
  - heal: unschedulable
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
    has: {status: {galera: {uuid: "00000001-*"}}}
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-1], hasLostWrites: false}
