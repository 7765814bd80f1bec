description: A SyncError lets the next edit in at once, but not while a table is being reorganised, even for another operator.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - expect: ndb/db
    is: UpToDate
  - inject: slow-action
    into: reorganise
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb-engine/db
    has: {statement: reorganises *}
  - inject: operator-down
  - inject: unschedulable
    into: pod/db-mysqld-1
  - delete: pod/db-mysqld-1
  - wait: 5s
  - heal: operator-down
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-mysqld-1"
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: configmap/db-config
    has: {data: {ndb.generation: "2"}}
    for: 40s
  - heal: slow-action
  - expect: configmap/db-config
    has: {data: {ndb.generation: "3"}}
  - heal: unschedulable
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {tables: {mysql.ndb_apply_status: 4, shop.order-items: 4}, restarts: {db-ndbmtd-3: 1}, outages: 0}
