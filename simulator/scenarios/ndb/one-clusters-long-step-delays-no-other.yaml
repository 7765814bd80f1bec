description: One cluster's management nodes never answer the operator, and another is edited.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {name: other}}
  - expect: ndb/other
    is: UpToDate
  - inject: unreachable-agents
    into: pods
    labels: {mysql.oracle.com/v1: other}
  - patch: ndb/other
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {enableLoadBalancer: true}}}
  - expect: ndb/db
    is: UpToDate
    within: 3s
  - heal: unreachable-agents
  - expect: ndb/other
    is: UpToDate
