description: >
  A damaged backup changes nothing. A load is neither superseded nor, if it is interrupted, repeated. A cluster with
  tables takes no other.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/ndb.yaml
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - {expect: ndb/db, is: Ready}
  - apply: ../../manifests/ndb-backup.yaml
  - {expect: ndb-backup/first, has: {status: {state: Succeeded}}}
  - {inject: lost-chunk, into: first}
  - {patch: ndb-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: ndb-backup/first, is: not Verified, because: Corrupt}
  - apply: ../../manifests/ndb-restore.yaml
    with: {metadata: {name: damaged}}
  - {expect: ndb-restore/damaged, has: {status: {state: Failed, reason: Corrupt}}}
  - {expect: ndb/db, is: Ready, has: {status: {backup: {restore: null}}}}
  - heal: lost-chunk
  - {inject: slow-action, into: installation}
  - apply: ../../manifests/ndb-restore.yaml
  - {expect: ndb-restore/back, has: {status: {job: {purpose: Load}}}}
  - apply: ../../manifests/ndb-restore.yaml
    with: {metadata: {name: again}}
  - wait: 30s
  - {expect: ndb/db, has: {status: {backup: {active: {name: back}}}}}
  - delete: jobs
  - heal: slow-action
  - {expect: ndb-restore/back, has: {status: {state: Failed, reason: PartlyRestored}}}
  - {expect: ndb-restore/again, has: {status: {state: Failed, reason: TargetNotEmpty}}}
  - {expect: ndb/db, is: Ready, has: {status: {backup: {active: null}}}}
