description: NDB still hears the pods that the operator cannot reach. If it reaches none, it says that it cannot tell.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: partition, into: pod/db-mysqld-0, from: [operator]}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0, db-mysqld-1], for: 2m}
  - {expect: ndb/db, is: Ready, within: 0s}
  - {inject: partition, into: operator, from: [node/node-1, node/node-2, node/node-3]}
  - {expect: ndb/db, is: not Available, because: NoAnswer, within: 20s}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0, db-mysqld-1], for: 2m}
  - heal: partition
  - {expect: ndb/db, is: Ready, within: 15s}
  - {expect: events, where: {reason: RestartedFromCheckpoint}, count: 0}
