description: The management nodes and the server lose the data nodes for a while. That is an outage, but no restart.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - delete: pod/db-mgmd-1
  - wait: 2m
  - {expect: pod/db-mgmd-1, has: {spec: {nodeName: node-1}}}
  - {inject: partition, into: node/node-1, from: [node/node-2, node/node-3]}
  - {expect: ndb/db, is: not Available, within: 15s, for: 1m}
  - heal: partition
  - {expect: ndb/db, is: Ready}
  - {expect: events, where: {reason: RestartedFromCheckpoint}, count: 0, for: 30s}
  - {expect: ndb-engine/db, has: {outages: 0}}
