description: Root is renamed, even by an edit that also changes the servers' StatefulSet.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {mysqlNode: {rootHost: 10.%, myCnf: max-connections=9}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {accounts: {root@10.%: "?*", root@%: null}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - expect: ndb/db
    is: UpToDate
  - expect: statefulset/db-mysqld
    has: {metadata: {annotations: {mysql.oracle.com/root-host: 10.%}}}
