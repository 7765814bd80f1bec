description: Some DNS servers name pods only under a headless Service. The Services that clients use list only ready pods.
steps:
  - {inject: slow-start, into: pod/db-mysqld-1}
  - {apply: ../../manifests/ndb.yaml, with: {spec: {mysqlNode: {nodeCount: 2}}}}
  - {expect: service/db-mysqld, routesTo: [db-mysqld-0]}
  - {expect: service/db-mysqld, routesTo: [db-mysqld-0], for: 10s}
  - {expect: service/db-mysqld, has: {spec: {ports: [{appProtocol: tcp}]}}}
  - {expect: service/db-mysqld-headless, has: {spec: {clusterIP: None, publishNotReadyAddresses: true}}}
  - {expect: service/db-mgmd-headless, has: {spec: {clusterIP: None, publishNotReadyAddresses: true}}}
  - {expect: statefulset/db-mgmd, has: {spec: {serviceName: db-mgmd-headless}}}
  - {expect: statefulset/db-mysqld, has: {spec: {serviceName: db-mysqld-headless}}}
  - heal: slow-start
  - {expect: ndb/db, is: UpToDate, has: {status: {notes: null}}}
