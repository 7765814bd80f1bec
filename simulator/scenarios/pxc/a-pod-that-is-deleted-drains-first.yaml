description: The writer's pod is deleted, and the client goes on writing throughout.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - delete: pod/db-pxc-0
  - expect: galera/db
    has: {writer: db-pxc-2}
    within: 1s
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2]}
  - expect: galera/db
    has: {writer: db-pxc-2, outages: 0}
    for: 1m
