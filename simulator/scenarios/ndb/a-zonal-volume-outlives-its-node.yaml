description: A volume that any node of its zone can mount is not lost with one of them, so its data node is not replaced.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: zonal-volumes
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: node-loss, into: node/node-3}
  - {expect: ndb/db, is: Degraded, because: "Unschedulable: db-ndbmtd-0"}
  - {expect: ndb/db, has: {status: {replacement: null}}, for: 5m}
  - {addNode: node-4, zone: zone-3}
  - {expect: ndb/db, is: Ready}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
