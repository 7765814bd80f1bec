description: The first management node to get it is stuck, and no other pod follows. The correction replaces it.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: broken-image
    into: "ndb:broken"
  - patch: ndb/db
    with: {spec: {image: "ndb:broken"}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-mgmd-1"
  - patch: ndb/db
    with: {spec: {image: null}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mgmd-1, delete pod/db-mgmd-1]
