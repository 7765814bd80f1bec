description: The script that made the view has changed since, so an added server and a rebuilt one can only have it from a peer.
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: schema}, data: {a: "CREATE VIEW shop.open AS SELECT 1;"}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {initScripts: {schema: []}}}}
  - {expect: ndb/db, is: Ready}
  - {patch: configmap/schema, with: {data: {a: DO 1}}}
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 2}}}}
  - {expect: ndb/db, is: Ready}
  - {expect: ndb-engine/db, has: {nodes: {db-mysqld-1: {views: [shop.open]}}}, within: 0s}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-mysqld-0}}}}
  - {expect: ndb/db, is: Ready, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: ndb-engine/db, has: {nodes: {db-mysqld-0: {views: [shop.open]}}, initialisations: {db-mysqld-0: 2}}, within: 0s}
