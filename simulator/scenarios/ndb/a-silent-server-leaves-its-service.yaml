description: Whichever node is cut off, with a management node or a data node beside the server, its clients move within 10 s.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - wait: 5m
  - {expect: ndb-engine/db, has: {isLeftAlone: true}, within: 0s}
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 3}}}}
  - {expect: ndb/db, is: Ready}
  - wait: 2m
  - {inject: partition, into: pod/db-mysqld-0}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-1, db-mysqld-2], within: 10s, for: 1m}
  - heal: partition
  - {expect: ndb/db, is: Ready}
  - wait: 2m
  - {inject: partition, into: pod/db-mysqld-1}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0, db-mysqld-2], within: 10s, for: 1m}
  - heal: partition
  - {expect: ndb/db, is: Ready}
  - wait: 2m
  - {inject: partition, into: pod/db-mysqld-2}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0, db-mysqld-1], within: 10s, for: 1m}
  - heal: partition
  - {expect: ndb/db, is: Ready}
  - wait: 2m
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0, db-mysqld-1, db-mysqld-2]}
  - {expect: ndb-engine/db, has: {outages: 0}}
