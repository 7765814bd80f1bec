description: A byte-order mark is dropped, and text that the server would misread is refused before any pod restarts.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {myCnf: "\uFEFF# Saved on Windows\r\n[mysqld]\r\nmax_connections=77\r\n"}}}
  - {expect: ndb/db, is: UpToDate}
  - {expect: ndb-engine/db, has: {nodes: {db-mysqld-0: {options: [max_connections=77]}}}, within: 1s}
  - patch: ndb/db
    with:
      spec:
        mysqlNode:
          myCnf: >
            max_connections=77
            lower_case_table_names=1
  - {expect: ndb/db, is: not UpToDate, because: "spec.mysqlNode.myCnf: line 1 holds more than one", for: 1m}
  - {expect: history, of: [delete pod/*], equals: []}
