description: A machine that is only cut off is declared out of service. Its old pods run on until the cut heals.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: partition, into: node/node-3}
  - {inject: out-of-service, into: node/node-3}
  - {expect: ndb/db, is: Ready, has: {status: {replacement: {phase: Succeeded}}}}
  - expect: history
    of: [delete persistentvolumeclaim/*]
    equals: [delete pvc/ndbmtd-data-vol-db-ndbmtd-0, delete pvc/mysqld-data-vol-db-mysqld-1]
  - heal: partition
  - heal: out-of-service
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-0, db-ndbmtd-1], outages: 0}, for: 5m}
  - {expect: ndb/db, is: Ready}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
