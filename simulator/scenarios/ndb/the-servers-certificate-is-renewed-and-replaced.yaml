description: The servers restart for a renewed certificate, and for a new authority once its Secret was deleted.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {expect: secret/db-mysqld-tls, within: 1s}
  - {inject: clock-ahead, into: 2500d}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
  - {expect: ndb/db, is: UpToDate}
  - {expect: events, where: {reason: SecretMissing}, count: 0}
  - delete: secret/db-mysqld-tls
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
  - {expect: events, where: {type: Warning, reason: SecretMissing, message: "*new authority*"}}
  - patch: secret/db-mysqld-root-password
    with: {stringData: {password: known}}
  - {expect: ndb-engine/db, has: {accounts: {root@%: known}}}
  - {expect: ndb/db, is: UpToDate}
