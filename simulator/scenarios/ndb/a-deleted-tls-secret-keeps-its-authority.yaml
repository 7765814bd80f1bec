description: The operator can still verify a server on an emptyDir, and so can ask it whether its restart would lose anything.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {annotations: {quorate.dev/ephemeral-storage: "true"}}}
  - {expect: ndb/db, is: UpToDate}
  - delete: secret/db-mysqld-tls
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
  - {expect: events, where: {type: Warning, reason: SecretMissing, message: "*same authority"}}
  - {expect: ndb/db, is: UpToDate}
