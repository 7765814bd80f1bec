description: An edit of the Secret changes the stored root and each server's own, with no restart.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: old}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2, rootPasswordSecretName: root}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb/db
    has: {status: {generatedRootPasswordSecretName: null}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: "it's new"}}
  - expect: ndb-engine/db
    has: {accounts: {root@%: "it's new"}, nodes: {db-mysqld-0: {root: "it's new"}, db-mysqld-1: {root: "it's new"}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
  - expect: secret/root
    has: {metadata: {labels: null, ownerReferences: null}}
