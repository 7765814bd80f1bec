description: Both generated Secrets are deleted at once. The operator says so, and goes on once it is given root's password.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {patch: secret/db-mysqld-root-password, with: {stringData: {password: known}}}
  - {expect: ndb-engine/db, has: {accounts: {root@%: known}}}
  - {expect: ndb/db, is: UpToDate}
  - inject: operator-down
  - delete: secret/db-mysqld-root-password
  - delete: secret/db-ndb-operator-password
  - heal: operator-down
  - {expect: ndb/db, is: not UpToDate, because: "SyncError*new passwords would not open the existing data"}
  - {expect: secret/db-mysqld-root-password, is: gone, for: 1m}
  - apply:
      apiVersion: v1
      kind: Secret
      metadata: {name: db-mysqld-root-password, labels: {mysql.oracle.com/v1: db}}
      stringData: {password: known}
  - {expect: ndb/db, is: UpToDate}
  - {expect: ndb-engine/db, has: {accounts: {root@%: known}}}
