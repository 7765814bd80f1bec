description: A pod that no scheduler takes has no failure in its status. The wait becomes an error, so that it can be corrected.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {schedulerName: typo}}}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-ndbmtd-0*schedulerName"
  - expect: ndb/db
    is: Available
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-0]
