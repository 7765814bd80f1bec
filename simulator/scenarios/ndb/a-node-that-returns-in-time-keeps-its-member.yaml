description: The Node is deleted, and registers again before the five minutes are over.
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: node-loss, into: node/node-3}
  - {expect: ndb/db, has: {status: {replacement: {phase: Pending}}}, for: 2m}
  - heal: node-loss
  - {expect: ndb/db, is: Ready, has: {status: {replacement: {phase: Cancelled}}}}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
