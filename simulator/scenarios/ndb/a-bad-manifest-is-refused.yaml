description: Each rule of the CRD names the cause.
steps:
  - apply: &db ../../manifests/ndb.yaml
    with: {spec: {dataNode: null}}
    refused: spec.dataNode
  - apply: *db
    with: {metadata: {name: 1st}}
    refused: start with a letter
  - apply: *db
    with: {metadata: {name: a-name-that-is-just-one-letter-longer-than-may}}
    refused: at most 45
  - apply: *db
    with: {spec: {redundancyLevel: 5}}
    refused: spec.redundancyLevel
  - apply: *db
    with: {spec: {freeAPISlots: -1}}
    refused: spec.freeAPISlots
  - apply: *db
    with: {spec: {imagePullPolicy: Sometimes}}
    refused: spec.imagePullPolicy
  - apply: *db
    with: {spec: {dataNode: {nodeCount: 3}}}
    refused: multiple of redundancyLevel
  - apply: *db
    with: {spec: {dataNode: {nodeCount: 144}}}
    refused: 144 node ids
  - apply: *db
    with: {spec: {mysqlNode: {nodeCount: 0}}}
    refused: spec.mysqlNode.nodeCount
  - apply: *db
    with: {spec: {mysqlNode: {nodeCount: 3, maxNodeCount: 2}}}
    refused: at least nodeCount
  - apply: *db
    with: {spec: {mysqlNode: {connectionPoolSize: 36}}}
    refused: at most 108
  - apply: *db
    with: {spec: {mysqlNode: {rootPasswordSecretName: Not_A_Name}}}
    refused: rootPasswordSecretName
  - apply: *db
    with: {spec: {dataNode: {config: {noofreplicas: 3}}}}
    refused: the operator sets NoOfReplicas
  - apply: *db
    with: {spec: {managementNode: {config: {PortNumber: 1}}}}
    refused: the operator sets NoOfReplicas
  - apply: *db
    with: {spec: {dataNode: {config: {a=b: 1}}}}
    refused: letters, digits or underscores
  - apply: *db
    with: {spec: {dataNode: {config: {DataMemory: "1M\n[api]"}}}}
    refused: line break
  - apply: *db
    with: {spec: {mysqlNode: {myCnf: "[client]\nport=1"}}}
    refused: one section
  - apply: *db
    with: {spec: {mysqlNode: {myCnf: "[mysqld]\n[mysqld]"}}}
    refused: one section
  - expect: ndb
    count: 0
