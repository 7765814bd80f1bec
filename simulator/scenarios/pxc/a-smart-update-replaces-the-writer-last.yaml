description: SmartUpdate goes from the highest node down, one at a time, and the client never notices.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {image: "quorate.invalid/mariadb-galera:next"}}}
  - expect: pxc/db
    is: ready
    has: {status: {pxc: {image: "quorate.invalid/mariadb-galera:next"}}}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-pxc-2, delete pod/db-pxc-1, delete pod/db-pxc-0]
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], outages: 0}
