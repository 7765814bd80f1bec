description: With no strategy named and no proxy, an update waits until the cluster is whole, and takes the writer last.
steps:
  - apply: ../../manifests/pxc.yaml
  - {expect: pxc/db, is: ready}
  - {inject: slow-action, into: state-transfer}
  - delete: pvc/datadir-db-pxc-1
  - delete: pod/db-pxc-1
  - {expect: galera/db, has: {joining: [db-pxc-1]}}
  - {patch: pxc/db, with: {spec: {pxc: {annotations: {restarted: once}}}}}
  - {expect: history, of: [delete pod/db-pxc-0, delete pod/db-pxc-2], equals: [], for: 1m}
  - heal: slow-action
  - {expect: history, of: [delete pod/db-pxc-0, delete pod/db-pxc-2], equals: [delete pod/db-pxc-2, delete pod/db-pxc-0]}
  - {expect: pxc/db, is: ready}
  - {expect: galera/db, has: {outages: 0}}
