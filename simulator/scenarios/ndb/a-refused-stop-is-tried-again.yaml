description: NDB refuses a stop while another node starts. The hook tries again, and the node stops cleanly in the end.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb/db
    is: UpToDate
  - inject: slow-start
    into: pod/db-ndbmtd-2
  - delete: pod/db-ndbmtd-2
  - expect: ndb-engine/db
    has: {starting: [db-ndbmtd-2]}
  - delete: pod/db-ndbmtd-0
  - expect: ndb-engine/db
    has: {refusedStops: [db-ndbmtd-0], started: [db-ndbmtd-0, db-ndbmtd-1, db-ndbmtd-3]}
    for: 10s
  - heal: slow-start
  - expect: ndb-engine/db
    has: {restarts: {db-ndbmtd-0: 1, db-ndbmtd-2: 1}, uncleanStops: [], outages: 0}
  - expect: ndb/db
    is: UpToDate
