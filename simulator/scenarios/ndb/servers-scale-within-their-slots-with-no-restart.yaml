description: One server has ids for three. Within them nothing restarts, up or down.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 3}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {connected: [db-mysqld-0, db-mysqld-1, db-mysqld-2]}
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - expect: ndb/db
    is: UpToDate
    has: {status: {readyMySQLServers: "Ready:2/2"}}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mysqld-2]
