description: A node has room, but the management pods may not run there.
steps:
  - apply: ../../manifests/ndb.yaml
    with:
      spec:
        managementNode: &two
          ndbPodSpec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [node-1]}]}]
        dataNode: *two
        mysqlNode: {nodeCount: 2}
  - {expect: ndb/db, is: Ready, has: {status: {relocation: {awayFrom: [node-2, node-3]}}}}
  - {expect: ndb/db, is: not Redundant, because: SharedNode}
  - {expect: quiet, for: 10m}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mgmd-1]}
