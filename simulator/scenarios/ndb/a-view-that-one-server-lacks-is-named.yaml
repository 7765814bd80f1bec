description: A new server runs an init script that the first never ran, and the status names the view that only it has.
steps:
  - {apply: ../../manifests/ndb.yaml}
  - {expect: ndb/db, is: Ready}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: schema}, data: {views: "CREATE VIEW shop.totals AS SELECT 1"}}
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 2, initScripts: {schema: []}}}}}
  - {expect: ndb/db, is: Ready, has: {status: {unshared: [{kind: view, name: shop.totals, missingOn: [db-mysqld-0]}]}}}
  - {expect: events, where: {type: Warning, reason: DefinitionsDiffer}, count: 1}
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 1}}}}
  - {expect: ndb/db, is: Ready, has: {status: {unshared: null}}}
