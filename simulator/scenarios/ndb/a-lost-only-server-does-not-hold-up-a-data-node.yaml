description: The only server has no peer to copy from, and waits. A data node that is lost later is replaced all the same.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: local-volumes
  - addNode: node-4
  - addNode: node-5
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: node-loss, into: pod/db-mysqld-0}
  - {expect: ndb/db, is: Degraded, because: "ReplacementBlocked: *db-mysqld-0*no other server runs"}
  - {inject: node-loss, into: pod/db-ndbmtd-0}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: [delete pvc/ndbmtd-data-vol-db-ndbmtd-0]}
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-0, db-ndbmtd-1], outages: 0}}
  - {expect: ndb/db, is: Degraded, because: "ReplacementBlocked: *db-mysqld-0"}
