description: On three nodes the management nodes share one. With neither left to ask, another server says whom the data nodes hear.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 3}, managementNode: {ndbPodSpec: {nodeSelector: {kubernetes.io/hostname: node-1}}}}}
  - {expect: ndb/db, is: Ready}
  - wait: 2m
  - {expect: pod/db-mysqld-0, has: {spec: {nodeName: node-1}}}
  - {inject: partition, into: node/node-1}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-1, db-mysqld-2], within: 10s, for: 1m}
  - heal: partition
  - {expect: ndb/db, is: Ready}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0, db-mysqld-1, db-mysqld-2]}
  - {expect: ndb-engine/db, has: {outages: 0}}
