description: A data node that fails with no arbitrator takes its partner with it, so the restart waits.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: unschedulable
    into: pod/db-mgmd-1
  - delete: pod/db-mgmd-1
  - expect: ndb/db
    has: {status: {readyManagementNodes: "Ready:1/2"}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-mgmd-1"
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: ndb-engine/db
    has: {started: [db-ndbmtd-0, db-ndbmtd-1]}
    for: 40s
  - heal: unschedulable
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mgmd-1, delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-1]
