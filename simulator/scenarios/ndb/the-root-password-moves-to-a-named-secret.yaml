description: Naming a Secret that is missing is a SyncError that changes nothing. Once it exists, root has its password.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {mysqlNode: {rootPasswordSecretName: root}}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *there is no Secret root"
  - expect: ndb/db
    is: Available
    has: {status: {processedGeneration: 1}}
  - expect: history
    of: [delete pod/*]
    equals: []
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: mine}}
  - expect: ndb/db
    is: UpToDate
    has: {status: {generatedRootPasswordSecretName: null}}
  - expect: ndb-engine/db
    has: {accounts: {root@%: mine}, nodes: {db-mysqld-0: {root: mine}}}
