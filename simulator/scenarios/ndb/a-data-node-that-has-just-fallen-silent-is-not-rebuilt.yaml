description: Until NDB has settled the split, the node that nobody hears may be the one that goes on taking writes.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {inject: partition, into: pod/db-ndbmtd-0}
  - wait: 9s
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-0}}}}
  - {expect: ndb/db, has: {status: {replacement: {phase: Refused, message: "*may still run on node*"}}}}
  - heal: partition
  - {expect: ndb/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: []}
