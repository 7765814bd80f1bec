description: The silent one's pod is still Ready, but NDB no longer hears it.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: node-failure, into: pod/db-mgmd-0}
  - wait: 10s
  - {patch: ndb/db, with: {spec: {managementNode: {ndbPodSpec: {resources: {requests: {cpu: 100m}}}}}}}
  - {expect: history, of: [delete pod/db-mgmd-1], equals: [], for: 2m}
  - heal: node-failure
  - {expect: ndb/db, is: Ready}
