description: One server is too few. Two on one node are no better, nor is a node group on one node.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {expect: ndb/db, is: not Redundant, because: "TooFewMembers: *db-mysqld-0"}
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 2}}}}
  - {expect: ndb/db, is: Redundant}
  - {patch: ndb/db, with: {spec: {mysqlNode: {ndbPodSpec: {nodeSelector: {kubernetes.io/hostname: node-1}}}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb/db, is: not Redundant, because: "node-1*db-mysqld-0, db-mysqld-1"}
  - patch: ndb/db
    with: {spec: {mysqlNode: {ndbPodSpec: null}, dataNode: {ndbPodSpec: {nodeSelector: {kubernetes.io/hostname: node-3}}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb/db, is: not Redundant, because: "node-3*db-ndbmtd-0, db-ndbmtd-1"}
