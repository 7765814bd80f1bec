description: A server whose node id is still held waits, and only the Service that gives it its name routes to it.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - expect: ndb/db
    is: UpToDate
  - inject: slow-action
    into: id-release
  - delete: pod/db-mysqld-0
  - expect: pod/db-mysqld-0
    has: {metadata: {deletionTimestamp: null}, status: {phase: Running}}
    is: not Ready
  - expect: service/db-mysqld-headless
    routesTo: [db-mysqld-0, db-mysqld-1]
  - expect: service/db-mysqld-ready
    routesTo: [db-mysqld-1]
    for: 40s
  - expect: ndb/db
    is: Available
    has: {status: {readyMySQLServers: "Ready:1/2"}}
  - heal: slow-action
  - expect: service/db-mysqld-ready
    routesTo: [db-mysqld-0, db-mysqld-1]
  - expect: ndb/db
    is: UpToDate
