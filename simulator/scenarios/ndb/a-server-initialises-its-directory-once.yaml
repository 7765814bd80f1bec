description: A server that is killed halfway through its initialisation starts it again. One that is killed after it does not.
steps:
  - inject: slow-start
    into: pod/db-mysqld-1
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - expect: ndb-engine/db
    has: {connected: [db-mysqld-0], initialisations: {db-mysqld-0: 1, db-mysqld-1: 1}}
  - inject: crash
    into: pods
    labels: {mysql.oracle.com/node-type: mysqld}
  - heal: slow-start
  - expect: ndb-engine/db
    has: {restarts: {db-mysqld-0: 1, db-mysqld-1: 0}, initialisations: {db-mysqld-0: 1, db-mysqld-1: 2}}
  - expect: ndb/db
    is: UpToDate
