description: The drain leaves a management node beside each data node. The status says so, and the operator mends it once there is room.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb/db, is: Redundant}
  - drain: node/node-1
  - {expect: ndb/db, is: not Redundant, because: "SharedNode: the loss of node node-?*db-mgmd-?, db-ndbmtd-?"}
  - {expect: ndb/db, is: Ready}
  - {expect: events, where: {type: Warning, reason: SharedNode}, count: 1}
  - {expect: quiet, for: 2m}
  - heal: cordon
  - {expect: ndb/db, is: Redundant}
  - {expect: ndb/db, is: Ready, has: {status: {relocation: null}}}
  - {expect: quiet, for: 5m}
  - {inject: node-failure, into: node/node-2}
  - {expect: ndb-engine/db, has: {outages: 0}, for: 1m}
