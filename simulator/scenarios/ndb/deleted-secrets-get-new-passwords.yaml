description: Each generated Secret is made again, and the account that still works sets the other's password.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: secret/db-mysqld-root-password
    with: {stringData: {password: known}}
  - expect: ndb-engine/db
    has: {accounts: {root@%: known}}
  - expect: ndb/db
    is: UpToDate
  - patch: secret/db-ndb-operator-password
    with: {stringData: {password: known}}
  - expect: ndb-engine/db
    has: {accounts: {ndb-operator-user@%: known}}
  - expect: ndb/db
    is: UpToDate
  - delete: secret/db-ndb-operator-password
  # A generated password has 32 characters.
  - expect: ndb-engine/db
    has: {accounts: {ndb-operator-user@%: "????????????????????????????????", root@%: known}}
  - expect: ndb/db
    is: UpToDate
  - delete: secret/db-mysqld-root-password
  - expect: ndb-engine/db
    has: {accounts: {root@%: "????????????????????????????????"}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
