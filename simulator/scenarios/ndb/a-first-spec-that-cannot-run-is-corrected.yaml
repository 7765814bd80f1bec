description: Servers that can be placed nowhere hold up the first start until the spec is mended.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {ndbPodSpec: {nodeSelector: {disk: none}}}}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-mysqld-0"
  - expect: ndb/db
    is: not Available
    because: NoServerReady
  - patch: ndb/db
    with: {spec: {mysqlNode: {ndbPodSpec: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mysqld-0]
