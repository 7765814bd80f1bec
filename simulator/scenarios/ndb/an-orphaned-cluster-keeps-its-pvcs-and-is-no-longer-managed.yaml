description: With --cascade=orphan the database runs on, and the operator leaves it alone, even under the finalizer that deletes claims.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {finalizers: [quorate.dev/delete-pvc]}}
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
    count: 3
    has: {metadata: {deletionTimestamp: null}}
  - {expect: secrets, count: 3}
  - expect: quiet
    for: 1m
