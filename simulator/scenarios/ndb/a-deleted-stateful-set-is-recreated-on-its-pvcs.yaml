description: Deleting the data StatefulSet restarts the data nodes, and loses no row.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - say: An owner reference would have the garbage collector delete a claim, so it is taken off.
  - patch: statefulset/db-ndbmtd
    with: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
  - expect: statefulset/db-ndbmtd
    has: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}}
    within: 30s
  - {expect: persistentvolumeclaims, has: {metadata: {ownerReferences: null}}}
  - delete: statefulset/db-ndbmtd
  - {expect: ndb-engine/db, has: {restarts: {db-ndbmtd-0: 1, db-ndbmtd-1: 1}}}
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-0, db-ndbmtd-1], hasLostRows: false}}
  - {expect: ndb/db, is: UpToDate}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
