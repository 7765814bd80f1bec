description: Each refusal says why, and nothing is deleted.
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: schema}, data: {a: "CREATE TABLE shop.notes (n INT) ENGINE=InnoDB;"}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {initScripts: {schema: []}}}}
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-7}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-ndbmtd-7, phase: Refused, message: "*is not one of*"}}}, within: 30s}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-mgmd-0}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-mgmd-0, phase: Refused, message: "*delete the pod instead*"}}}, within: 30s}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-mysqld-0}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-mysqld-0, phase: Refused, message: "*no other server runs*"}}}, within: 30s}
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 2}}}}
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-mysqld-1}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-mysqld-1, phase: Refused, message: "*table shop.notes, which no peer would give back*"}}}, within: 30s}
  - {inject: slow-start, into: pod/db-ndbmtd-1}
  - delete: pod/db-ndbmtd-1
  - {expect: ndb-engine/db, has: {starting: [db-ndbmtd-1]}}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-0}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-ndbmtd-0, phase: Refused, message: "*it may hold the last copy*"}}}, within: 30s}
  - heal: slow-start
  - {expect: ndb/db, is: Ready}
  - {inject: node-failure, into: node/node-1}
  - {expect: ndb/db, is: not Ready}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-1}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-ndbmtd-1, phase: Refused, message: "*another data or management node is down*"}}}, within: 30s}
  - {expect: events, where: {type: Warning, reason: ReplacementRefused}, count: 6}
  - {expect: history, of: [delete persistentvolumeclaim/*], equals: []}
