description: The node that has been restarted dies again. Its partner keeps running until it is back.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb/db
    is: UpToDate
  - inject: slow-start
    into: pod/db-ndbmtd-2
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: ndb-engine/db
    has: {starting: [db-ndbmtd-2], restarts: {db-ndbmtd-0: 1}}
  - expect: pod/db-ndbmtd-0
    is: Ready
  - inject: crash
    into: pod/db-ndbmtd-0
  - heal: slow-start
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {restarts: {db-ndbmtd-0: 2, db-ndbmtd-1: 1, db-ndbmtd-2: 1, db-ndbmtd-3: 1}, outages: 0}
