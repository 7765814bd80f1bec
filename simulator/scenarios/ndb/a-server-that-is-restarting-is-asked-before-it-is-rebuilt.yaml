description: A server is down when its rebuild is asked for. It comes back with a table of its own, and the request is refused.
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: schema}, data: {a: "CREATE TABLE shop.notes (n INT) ENGINE=InnoDB;"}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2, initScripts: {schema: []}}}}
  - {expect: ndb/db, is: Ready}
  - {inject: slow-start, into: pod/db-mysqld-1}
  - delete: pod/db-mysqld-1
  - {expect: pod/db-mysqld-1, is: not Ready}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-mysqld-1}}}}
  - wait: 30s
  - heal: slow-start
  - {expect: ndb/db, has: {status: {replacement: {phase: Refused, message: "*table shop.notes*"}}}}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
