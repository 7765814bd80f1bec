description: Ordinals of two digits get their own names and ids.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {nodeCount: 12, pvcSpec: null}, mysqlNode: {nodeCount: 11}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {groups: [[3, 4], [5, 6], [7, 8], [9, 10], [11, 12], [13, 14]], nodes: {db-mysqld-10: {ids: [158]}}}
