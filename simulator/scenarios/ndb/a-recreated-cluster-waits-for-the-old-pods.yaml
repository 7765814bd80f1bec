description: The old nodes never meet the new management nodes, and the new nodes start on the old claims.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: slow-watches
  - delete: ndb/db
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - heal: slow-watches
  - expect: persistentvolumeclaims
    count: 3
    has: {metadata: {deletionTimestamp: null}}
    for: 20s
  - expect: ndb-engine/db
    has: {started: [db-ndbmtd-0, db-ndbmtd-1], connected: [db-mysqld-0], hasLostRows: false}
