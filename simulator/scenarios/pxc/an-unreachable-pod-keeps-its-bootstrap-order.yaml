description: A pod is ordered to bootstrap and then cannot be reached. No other gets an order, however long that lasts.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  - inject: slow-action
    into: bootstrap
  - inject: crash
    into: pods
  - expect: galera/db
    has: {bootstrapping: [db-pxc-0]}
  - inject: unreachable-agents
    into: pod/db-pxc-0
  - expect: galera/db
    has: {bootstrapping: [db-pxc-0], waiting: [db-pxc-1, db-pxc-2]}
    for: 90s
  - heal: slow-action
  - heal: unreachable-agents
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-0]}
