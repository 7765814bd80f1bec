description: A dynamic option is set on the running servers, and a misspelt one is refused before any pod stops.
steps:
  - {apply: ../../manifests/ndb.yaml, with: {spec: {mysqlNode: {myCnf: max_connections=100}}}}
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {spec: {mysqlNode: {myCnf: max_connections=500}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb-engine/db, has: {nodes: {db-mysqld-0: {variables: {max_connections: "500"}}}}}
  - {patch: ndb/db, with: {spec: {mysqlNode: {myCnf: "max_connections=9\nmisspelt_option=1"}}}}
  - {expect: ndb/db, is: Degraded, because: "*myCnf*misspelt_option is not an option*", for: 1m}
  - {patch: ndb/db, with: {spec: {mysqlNode: {myCnf: max_connections=100}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb-engine/db, has: {nodes: {db-mysqld-0: {variables: {max_connections: "100"}}}}}
  - {expect: history, of: [delete pod/*], equals: []}
  - {patch: ndb/db, with: {spec: {mysqlNode: {myCnf: "max_connections=100\nback_log=9"}}}}
  - {expect: ndb/db, is: Ready, has: {status: {options: null}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
