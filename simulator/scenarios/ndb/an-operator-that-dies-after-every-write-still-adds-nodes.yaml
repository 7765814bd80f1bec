description: All progress is in the objects or in NDB.
steps:
  - inject: operator-crash-loop
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 4}, mysqlNode: {rootHost: 10.%}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has:
      groups: [[3, 4], [5, 6]]
      tables: {shop.order-items: 4}
      accounts: {root@%: null}
      restarts: {db-ndbmtd-0: 1, db-ndbmtd-1: 1, db-ndbmtd-2: 0}
      outages: 0
