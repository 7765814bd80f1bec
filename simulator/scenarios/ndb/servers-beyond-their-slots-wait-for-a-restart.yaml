description: A server starts only once every node knows its id, and stops before its id goes.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {maxNodeCount: 1}}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 2, maxNodeCount: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/db-ndbmtd-?, create pod/db-mysqld-1]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-1, create pod/db-mysqld-1]
  - expect: configmap/db-config
    has: {data: {config.ini: "*db-mysqld-3.*"}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 1, maxNodeCount: 1}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals:
      - delete pod/db-mysqld-1
      - delete pod/db-mgmd-1
      - delete pod/db-mgmd-0
      - delete pod/db-ndbmtd-0
      - delete pod/db-ndbmtd-1
      - delete pod/db-mysqld-0
