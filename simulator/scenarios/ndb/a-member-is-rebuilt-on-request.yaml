description: A running data node stops cleanly, gets a new volume, and copies the rows from its partner.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-1}}}}
  - {expect: ndb/db, has: {metadata: {annotations: null}, status: {replacement: {pod: db-ndbmtd-1, phase: Succeeded}}}}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: [delete pvc/ndbmtd-data-vol-db-ndbmtd-1]}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb-engine/db, has: {restarts: {db-ndbmtd-0: 0, db-ndbmtd-1: 1}, uncleanStops: [], outages: 0}}
