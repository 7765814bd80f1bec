description: Two of three data nodes lose their Nodes. The third has the rows, but that many deletions look like a mistake.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: local-volumes
  - addNode: node-4
  - apply: ../../manifests/ndb.yaml
    with: {spec: {redundancyLevel: 3, dataNode: {nodeCount: 3}}}
  - {expect: ndb/db, is: Ready}
  - {inject: node-loss, into: pod/db-ndbmtd-0}
  - wait: 25s
  - {inject: node-loss, into: pod/db-ndbmtd-1}
  - {expect: ndb/db, is: Degraded, because: "ReplacementBlocked: *most of the members' nodes seem to be gone", for: 5m}
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-2]}}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
