description: No server is made, and later none is updated, until every data node has started.
steps:
  - inject: slow-start
    into: pod/db-ndbmtd-1
  - apply: ../../manifests/ndb.yaml
  - expect: ndb-engine/db
    has: {starting: [db-ndbmtd-0, db-ndbmtd-1]}
  - expect: statefulset/db-mysqld
    is: gone
    for: 40s
  - heal: slow-start
  - expect: ndb/db
    is: UpToDate

  - inject: slow-start
    into: pod/db-ndbmtd-1
  - patch: ndb/db
    with: {spec: {image: "ndb:next"}}
  - expect: ndb-engine/db
    has: {starting: [db-ndbmtd-1]}
  - expect: statefulset/db-mysqld
    has: {metadata: {generation: 1}}
    for: 40s
  - heal: slow-start
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {restarts: {db-mysqld-0: 1}}
