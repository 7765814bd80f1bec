description: The placement is right, but one more loss would stop NDB.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 3}}}
  - {expect: ndb/db, is: Redundant}
  - {inject: node-failure, into: pod/db-ndbmtd-0}
  - {expect: ndb/db, is: not Redundant, because: "MembersDown: *db-ndbmtd-0", within: 1m}
  - heal: node-failure
  - {expect: ndb/db, is: Redundant}
