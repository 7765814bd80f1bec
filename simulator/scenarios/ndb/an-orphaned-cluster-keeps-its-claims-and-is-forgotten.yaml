description: With --cascade=orphan the database runs on, and the operator leaves it alone.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - delete: ndb/db
    cascade: orphan
  - expect: ndb/db
    is: gone
  - expect: ndb-engine/db
    has: {isPolled: false, started: [db-ndbmtd-0, db-ndbmtd-1], connected: [db-mysqld-0]}
    for: 40s
  - expect: persistentvolumeclaims
    count: 2
    has: {metadata: {deletionTimestamp: null}}
  - expect: quiet
    for: 1m
