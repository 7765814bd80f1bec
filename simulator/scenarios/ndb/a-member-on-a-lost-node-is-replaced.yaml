description: A data node whose Node is deleted gets a new volume, and copies the rows from its partner.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: node-loss, into: node/node-3}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-ndbmtd-0, lostNode: node-3, phase: Succeeded}}}}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: [delete pvc/ndbmtd-data-vol-db-ndbmtd-0]}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-0, db-ndbmtd-1], outages: 0}}
