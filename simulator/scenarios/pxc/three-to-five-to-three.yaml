description: New nodes copy the data. Nodes go one at a time from the top, and leave their claims.
steps:
  - apply: ../../manifests/pxc.yaml
  - expect: pxc/db
    is: ready
  # By default no two database pods share a machine.
  - addNode: node-4
  - addNode: node-5
  - patch: pxc/db
    with: {spec: {pxc: {size: 5}}}
  - expect: pxc/db
    is: ready
    has: {status: {pxc: {ready: 5}, galera: {members: 5}}}
  - patch: pxc/db
    with: {spec: {pxc: {size: 3}}}
  - expect: pxc/db
    is: ready
    has: {status: {galera: {members: 3}}}
  - expect: history
    of: [delete pod/*, delete pvc/*]
    equals: [delete pod/db-pxc-4, delete pod/db-pxc-3]
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], outages: 0}
