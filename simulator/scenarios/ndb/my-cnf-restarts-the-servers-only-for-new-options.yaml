description: A comment, a bare option and a missing header are fine. Only other options restart the servers, and nothing else.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {myCnf: "# Ours\nskip-name-resolve\n"}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-mysqld-0: {options: [skip-name-resolve]}}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {myCnf: "[mysqld]\n# Still ours\nskip-name-resolve\n", enableLoadBalancer: true}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
  - patch: ndb/db
    with: {spec: {mysqlNode: {myCnf: max-connections=9}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-mysqld-0: {options: [max-connections=9]}}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {myCnf: null}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-mysqld-0: {ids: [148], options: []}}}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mysqld-0, delete pod/db-mysqld-0]
