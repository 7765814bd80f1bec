description: The newest writes are on the third claim, and the resource is made again with one node. It still finds them.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: unschedulable
    into: pod/db-pxc-0
  - inject: unschedulable
    into: pod/db-pxc-1
  - delete: pod/db-pxc-0
  - wait: 15s
  - delete: pod/db-pxc-1
  - wait: 20s
  - delete: pxc/db
  - expect: pods
    is: gone
  - heal: unschedulable
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
    has: {status: {galera: {members: 1}}}
  - expect: galera/db
    has: {primary: [db-pxc-0], bootstraps: [db-pxc-0, db-pxc-2], hasLostWrites: false}
