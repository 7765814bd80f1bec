description: With three copies no two nodes of the group are down together, though the group could bear it.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {redundancyLevel: 3, dataNode: {nodeCount: 3}}}
  - expect: ndb/db
    is: UpToDate
  - inject: slow-start
    into: pod/db-ndbmtd-0
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: ndb-engine/db
    has: {starting: [db-ndbmtd-0], started: [db-ndbmtd-1, db-ndbmtd-2]}
    for: 40s
  - heal: slow-start
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-1, delete pod/db-ndbmtd-2]
