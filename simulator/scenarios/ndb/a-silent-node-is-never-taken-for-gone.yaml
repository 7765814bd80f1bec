description: A data node's machine is silent for an hour. Nothing is deleted, and the status names the machine and no edit.
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: node-failure, into: node/node-3}
  - {expect: ndb/db, is: Degraded, because: "NotAnswering: *db-ndbmtd-0*node-3", within: 10s}
  - {expect: ndb/db, is: not UpToDate, because: PodNotReady, within: 1s}
  - {expect: ndb/db, is: Degraded, because: "NodeNotReady: *db-ndbmtd-0*node node-3 is not Ready*out-of-service", within: 1m}
  - {expect: ndb/db, is: not Progressing, for: 10m}
  - {expect: quiet, for: 20m}
  - {expect: ndb/db, is: Available, for: 30m}
  - {expect: ndb/db, is: not Ready, has: {status: {replacement: null}}}
  - {expect: events, where: {type: Warning, reason: NodeNotReady, involvedObject: {kind: NdbCluster}}, count: 1}
  - heal: node-failure
  - {expect: ndb/db, is: Ready}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
  - {expect: ndb-engine/db, has: {outages: 0}}
