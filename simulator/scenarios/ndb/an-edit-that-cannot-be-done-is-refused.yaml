description: What NDB or a StatefulSet cannot change is refused, also when its parent comes or goes.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {nodeCount: 4}, mysqlNode: {connectionPoolSize: 2}}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {redundancyLevel: 4}}
    refused: redundancyLevel cannot be changed
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 2}}}
    refused: nodeCount cannot be lowered
  - patch: ndb/db
    with: {spec: {mysqlNode: {connectionPoolSize: 1}}}
    refused: connectionPoolSize cannot be lowered
  - patch: ndb/db
    with: {spec: {mysqlNode: null}}
    refused: connectionPoolSize cannot be lowered
  - patch: ndb/db
    with: {spec: {dataNode: {pvcSpec: {storageClassName: other}}}}
    refused: pvcSpec cannot be
  - patch: ndb/db
    with: {spec: {dataNode: {pvcSpec: null}}}
    refused: pvcSpec cannot be
  - patch: ndb/db
    with: {spec: {mysqlNode: {pvcSpec: {storageClassName: other, resources: {requests: {storage: 1Gi}}}}}}
    refused: pvcSpec cannot be
  - expect: ndb/db
    is: UpToDate
    has: {metadata: {generation: 1}}
