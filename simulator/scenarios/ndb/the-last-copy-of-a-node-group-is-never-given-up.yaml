description: The data node that ran last loses its Node. Its partner's files are older, so its PVC is kept until it returns.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: slow-start, into: pod/db-ndbmtd-1}
  - {inject: crash, into: pod/db-ndbmtd-1}
  - wait: 5s
  - {inject: node-loss, into: node/node-3}
  - heal: slow-start
  - {expect: ndb/db, is: Degraded, because: "ReplacementBlocked: *it may hold the last copy", for: 10m}
  - heal: node-loss
  - {expect: ndb/db, is: Ready, has: {status: {replacement: {phase: Cancelled}}}, within: 10m}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
  - {expect: ndb-engine/db, has: {hasLostRows: false}}
