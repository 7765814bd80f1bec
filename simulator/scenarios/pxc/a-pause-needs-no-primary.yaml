description: A crashed cluster is paused, and resumed at a smaller size. The node that is to go still bootstraps, as it is the newest.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 2, autoRecovery: false}}}
  - expect: pxc/db
    is: ready
  - inject: unschedulable
    into: pod/db-pxc-0
  - delete: pod/db-pxc-0
  - wait: 10s
  - inject: crash
    into: pod/db-pxc-1
  - patch: pxc/db
    with: {spec: {pause: true}}
  - expect: pxc/db
    is: paused
  - heal: unschedulable
  - patch: pxc/db
    with: {spec: {pause: false, pxc: {size: 1}}}
  - expect: galera/db
    has: {primary: [db-pxc-0], bootstraps: [db-pxc-0, db-pxc-1], hasLostWrites: false}
  - expect: pxc/db
    is: ready
