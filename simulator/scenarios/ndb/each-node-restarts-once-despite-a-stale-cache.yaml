description: An operator whose caches are 5 s behind still adds nodes safely.
steps:
  - inject: slow-watches
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb/db
    is: UpToDate
    within: 10m
  - expect: history
    of: [delete pod/*]
    equals:
      - delete pod/db-mgmd-1
      - delete pod/db-mgmd-0
      - delete pod/db-ndbmtd-0
      - delete pod/db-ndbmtd-1
      - delete pod/db-mysqld-0
  - expect: ndb-engine/db
    has: {groups: [[3, 4], [5, 6]], tables: {shop.order-items: 4}, outages: 0}
