description: The arbitrator's node and a data node's lose power together. The other data node stops, long before any pod is unready.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - wait: 2m
  - {inject: node-failure, into: node/node-1}
  - {inject: node-failure, into: node/node-3}
  - {expect: ndb-engine/db, has: {outages: 0}, for: 18s}
  - {expect: ndb-engine/db, has: {outages: 1}, within: 4s}
  - {expect: ndb/db, is: not Available, because: NodeGroupDown, within: 5s}
  - {expect: pod/db-ndbmtd-0, is: Ready, within: 0s, fleeting: true}
  - {expect: ndb/db, is: not Available, for: 2m}
  - heal: node-failure
  - {expect: ndb/db, is: Ready}
  - expect: events
    where: {type: Warning, reason: RestartedFromCheckpoint, message: "*every 2000 ms*are lost*"}
    count: 1
