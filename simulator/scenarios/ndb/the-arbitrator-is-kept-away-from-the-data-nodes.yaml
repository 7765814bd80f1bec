description: On three machines the arbitrator starts on the one with no data node, and is restarted when it ends up beside one.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {expect: ndb-engine/db, has: {arbitrator: db-mgmd-0}, within: 1s}
  - {expect: pods, where: {spec: {nodeName: node-1}}, labels: {mysql.oracle.com/node-type: ndbmtd}, count: 0}
  - {expect: pod/db-mgmd-0, has: {spec: {nodeName: node-1}}}
  - {expect: pod/db-mgmd-1, has: {spec: {nodeName: node-2}}}
  - {expect: history, of: [delete pod/*], equals: []}
  - say: The other management node takes over, and shares its machine with a data node.
  - inject: crash
    into: pod/db-mgmd-0
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mgmd-1]}
  - {expect: pod/db-mgmd-1, is: Ready, has: {spec: {nodeName: node-1}}}
  - {expect: ndb-engine/db, has: {arbitrator: db-mgmd-0, outages: 0}}
  - {expect: ndb/db, is: UpToDate}
  - {expect: quiet, for: 2m}
