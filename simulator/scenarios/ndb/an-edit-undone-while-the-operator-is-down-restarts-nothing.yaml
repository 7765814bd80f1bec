description: An edit that is undone while the operator is down restarts nothing.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: operator-down
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 200M}}}}
  - patch: ndb/db
    with: {spec: {dataNode: {config: null}, mysqlNode: {nodeCount: 2}}}
  - heal: operator-down
  - expect: ndb/db
    is: UpToDate
    has: {status: {processedGeneration: 3, readyMySQLServers: "Ready:2/2"}}
  - expect: history
    of: [delete pod/*]
    equals: []
