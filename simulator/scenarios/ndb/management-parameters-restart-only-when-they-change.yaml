description: Another edit restarts nothing while managementNode.config is set, and emptying the map is noticed.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {managementNode: {config: {ArbitrationDelay: 5}}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-mgmd-0: {config: {ArbitrationDelay: "5"}}}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {enableLoadBalancer: true}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
  - patch: ndb/db
    with: {spec: {managementNode: {config: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-mgmd-0: {version: 2, config: {ArbitrationDelay: null}}}}
