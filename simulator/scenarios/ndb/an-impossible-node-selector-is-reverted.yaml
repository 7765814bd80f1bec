description: The Pending data pod is a SyncError, and is replaced once the spec is corrected. Its partner never stops.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {nodeSelector: {disk: none}}}}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-ndbmtd-0"
  - expect: ndb/db
    is: Available
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-0]
