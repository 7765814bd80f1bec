description: >
  After a full crash one pod cannot be scheduled. The others wait and are not Ready, status and an Event name the missing
  one, and a smaller size does not excuse it.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: unschedulable
    into: pod/db-pxc-2
  - inject: crash
    into: pods
  - delete: pod/db-pxc-2
  - expect: galera/db
    has: {waiting: [db-pxc-0, db-pxc-1]}
  - patch: pxc/db
    with: {spec: {pxc: {size: 2}}}
  - expect: pxc/db
    is: error
    because: db-pxc-2
    has: {status: {pxc: {ready: 0}}}
  - expect: events
    where: {type: Warning, involvedObject: {kind: PerconaXtraDBCluster}, message: "*db-pxc-2*"}
  - expect: service/db-pxc
    routesTo: []
  - expect: galera/db
    has: {bootstraps: [db-pxc-0], bootstrapping: []}
    for: 10s
  - heal: unschedulable
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1]}
  - expect: pxc/db
    is: ready
