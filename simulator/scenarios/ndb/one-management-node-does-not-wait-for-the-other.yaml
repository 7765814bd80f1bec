description: A drain cannot take both management nodes or both servers, and one that is down does not keep the next from being made.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: UpToDate}
  - {inject: unschedulable, into: pod/db-mgmd-0}
  - {inject: unschedulable, into: pod/db-mysqld-0}
  - evict: pod/db-mgmd-0
  - evict: pod/db-mysqld-0
  - wait: 10s
  - {evict: pod/db-mgmd-1, refused: disruption budget}
  - {evict: pod/db-mysqld-1, refused: disruption budget}
  - delete: pod/db-mgmd-1
  - wait: 10s
  - {expect: pod/db-mgmd-1, is: Ready, within: 1m}
  - heal: unschedulable
  - {expect: ndb/db, is: UpToDate}
