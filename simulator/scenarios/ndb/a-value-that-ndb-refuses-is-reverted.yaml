description: The management node says what is wrong with config.ini, the status repeats it, and the revert restarts no other pod.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: plenty}}}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-mgmd-1*Illegal value plenty"
  - patch: ndb/db
    with: {spec: {dataNode: {config: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {outages: 0, nodes: {db-ndbmtd-0: {version: 1, config: {DataMemory: null}}}}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mgmd-1, delete pod/db-mgmd-1]
