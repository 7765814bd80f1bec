description: Server 0 takes the id that server 1 had.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {mysqlNode: {connectionPoolSize: 2}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has:
      connected: [db-mysqld-0, db-mysqld-1]
      nodes: {db-mysqld-0: {ids: [148, 149]}, db-mysqld-1: {ids: [150, 151]}}
