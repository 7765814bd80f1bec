description: One node held a data node and a server. Each is replaced after five minutes, the data node first.
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 3}}}
  - {expect: ndb/db, is: Ready}
  - {inject: node-failure, into: node/node-3}
  - {inject: out-of-service, into: node/node-3}
  - {expect: ndb/db, is: Degraded, because: "VolumeLost: *db-ndbmtd-0 was on node node-3"}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: [], for: 4m}
  - expect: history
    of: [delete persistentvolumeclaim/*]
    equals: [delete pvc/ndbmtd-data-vol-db-ndbmtd-0, delete pvc/mysqld-data-vol-db-mysqld-?]
    within: 10m
  - {expect: ndb/db, is: Ready, has: {status: {serving: 7/7}}}
  - {expect: ndb-engine/db, has: {outages: 0}}
  - {expect: quiet, for: 2m}
