description: The garbage collector removes everything, and a cluster that is made again starts empty.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: operator-down
  - delete: ndb/db
  - expect: pods
    count: 0
  - expect: persistentvolumeclaims
    count: 0
  - expect: secrets
    count: 0
  - expect: services
    labels: {mysql.oracle.com/v1: db}
    count: 0
  - heal: operator-down
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {hasLostRows: true, connected: [db-mysqld-0]}
