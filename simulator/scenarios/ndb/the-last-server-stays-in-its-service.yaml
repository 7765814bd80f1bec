description: A silent server with no peer is left to Kubernetes, but the database no longer counts as available.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - wait: 1m
  - {inject: partition, into: pod/db-mysqld-0}
  - {expect: ndb/db, is: not Available, because: NoServerReady, within: 15s}
  - {expect: service/db-mysqld-ready, routesTo: [db-mysqld-0], within: 0s, for: 20s}
  - heal: partition
  - {expect: ndb/db, is: Ready}
