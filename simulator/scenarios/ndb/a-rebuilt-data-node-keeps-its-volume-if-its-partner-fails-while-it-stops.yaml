description: >
  The partner crashes while the node that is to be rebuilt is still stopping. That node then acknowledges the last writes
  alone, so its volume must stay.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-0}}}}
  - {expect: pod/db-ndbmtd-0, has: {metadata: {deletionTimestamp: "*"}}}
  - wait: 5s
  - {inject: crash, into: pod/db-ndbmtd-1}
  - {expect: ndb/db, has: {status: {replacement: {phase: Cancelled}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: []}
  - {expect: ndb-engine/db, has: {hasLostRows: false}}
