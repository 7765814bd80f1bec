description: A data node that reaches neither its partner nor the arbitrator shuts down after 20 s, and rejoins later.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: partition, into: node/node-2, from: [node/node-1, node/node-3]}
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-0, db-ndbmtd-1]}, for: 18s}
  - {expect: ndb-engine/db, has: {started: [db-ndbmtd-0], outages: 0}, within: 4s, for: 1m}
  - {expect: ndb/db, is: Available, within: 0s}
  - heal: partition
  - {expect: ndb/db, is: Ready}
