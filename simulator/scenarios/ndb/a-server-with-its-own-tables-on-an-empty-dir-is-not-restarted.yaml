description: The operator neither restarts nor removes a server whose emptyDir has a table of its own. A person can.
steps:
  - apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: schema}
      data: {notes: "CREATE TABLE shop.notes (text TEXT) ENGINE=InnoDB;"}
  - apply: ../../manifests/ndb.yaml
    with:
      metadata: {annotations: {quorate.dev/ephemeral-storage: "true"}}
      spec: {mysqlNode: {nodeCount: 2, initScripts: {schema: []}}}
  - {expect: ndb/db, is: UpToDate}
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 1}}}
  - {expect: ndb/db, is: not UpToDate, because: "pod db-mysqld-1 is not restarted or removed", within: 1m, for: 2m}
  - patch: ndb/db
    with: {spec: {mysqlNode: {nodeCount: 2, myCnf: max_connections=9}}}
  - {expect: ndb/db, is: not UpToDate, because: "pod db-mysqld-0 is not restarted or removed", for: 2m}
  - {expect: events, where: {type: Warning, message: "*db-mysqld-0*table shop.notes*ALTER TABLE*"}}
  - say: A server that cannot be asked may hold anything.
  - inject: unreachable-agents
    into: pod/db-mysqld-0
  - {expect: ndb/db, is: not UpToDate, because: "does not say whether its emptyDir holds tables"}
  - {expect: history, of: [delete pod/*], equals: []}
  - heal: unreachable-agents
  - delete: pod/db-mysqld-0
  - delete: pod/db-mysqld-1
  - {expect: ndb/db, is: UpToDate}
