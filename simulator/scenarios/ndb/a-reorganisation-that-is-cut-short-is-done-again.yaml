description: The server that runs the statement dies. The table is spread all the same.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: slow-action
    into: reorganise
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb-engine/db
    has: {statement: reorganises *}
  - inject: crash
    into: pod/db-mysqld-0
  - heal: slow-action
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {tables: {mysql.ndb_apply_status: 4, shop.order-items: 4}}
