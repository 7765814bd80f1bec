description: One data node may be lost, and both management nodes. A whole group may not, nor the last server.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - delete: pods
    labels: {mysql.oracle.com/node-type: mgmd}
  - expect: ndb/db
    is: Available
    for: 20s
  - expect: ndb/db
    is: UpToDate
  - inject: crash
    into: pod/db-ndbmtd-0
  - expect: ndb/db
    is: Available
    for: 30s
  - expect: ndb/db
    is: UpToDate
  - inject: slow-start
    into: pod/db-ndbmtd-0
  - inject: crash
    into: pods
    labels: {mysql.oracle.com/node-type: ndbmtd}
  - expect: ndb/db
    is: not Available
    because: node group 0
  - heal: slow-start
  - expect: ndb/db
    is: Available
  - inject: slow-start
    into: pod/db-mysqld-0
  - delete: pod/db-mysqld-0
  - expect: ndb/db
    is: not Available
    because: NoServerReady
  - heal: slow-start
  - expect: ndb/db
    is: Available
  - expect: ndb-engine/db
    has: {outages: 1, hasLostRows: false}
