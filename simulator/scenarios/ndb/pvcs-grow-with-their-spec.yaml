description: A larger pvcSpec, and one for claims that had the default size, reach the PVCs. No pod restarts.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - patch: ndb/db
    with: {spec: {dataNode: {pvcSpec: &size {resources: {requests: {storage: 9Gi}}}}, mysqlNode: {nodeCount: 2, pvcSpec: *size}}}
  - {expect: pvc, count: 4, has: {status: {capacity: {storage: 9Gi}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: history, of: [delete pod/*, delete statefulset/*], equals: []}
  - {patch: ndb/db, with: {spec: {dataNode: {pvcSpec: {resources: {requests: {storage: 5Gi}}}}}}}
  - {expect: ndb/db, is: Degraded}
  - {patch: ndb/db, with: {spec: {dataNode: {pvcSpec: *size}}}}
  - {expect: ndb/db, is: Ready}
