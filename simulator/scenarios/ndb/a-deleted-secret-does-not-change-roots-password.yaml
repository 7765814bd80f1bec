description: Each generated Secret is made again with a Warning. Only the operator's own accounts get new passwords.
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
  # This is `known` in Base64.
  - {expect: secret/db-mysqld-root-password, has: {data: {password: a25vd24=}}, within: 30s}
  - {expect: ndb-engine/db, has: {accounts: {root@%: known}}, for: 1m}
  - {expect: events, where: {type: Warning, reason: SecretMissing, message: "*db-mysqld-root-password*"}}
  - {expect: events, where: {type: Warning, reason: SecretMissing, message: "*db-ndb-operator-password*"}}
  - say: Removing the key asks for a new password.
  - patch: secret/db-mysqld-root-password
    with: {data: {password: ""}}
  - expect: ndb-engine/db
    has: {accounts: {root@%: "????????????????????????????????"}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
