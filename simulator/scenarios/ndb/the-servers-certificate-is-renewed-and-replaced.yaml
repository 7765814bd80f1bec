description: The servers restart for a renewed certificate, and for a new authority once the authority's key is removed.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {expect: secret/db-mysqld-tls, within: 1s}
  - {inject: clock-ahead, into: 2500d}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
  - {expect: ndb/db, is: UpToDate}
  - {expect: events, where: {reason: SecretMissing}, count: 0}
  - {patch: secret/db-mysqld-tls, with: {data: {ca.key: null}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
  - {expect: events, where: {type: Warning, reason: SecretMissing, message: "*new authority*"}}
  - patch: secret/db-mysqld-root-password
    with: {stringData: {password: known}}
  - {expect: ndb-engine/db, has: {accounts: {root@%: known}}}
  - {expect: ndb/db, is: UpToDate}
