description: An edit of spec.backup restarts nothing. Any other edit waits for the backup that is being taken.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/ndb.yaml
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - {expect: ndb/db, is: Ready}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/ndb-backup.yaml
  - {expect: ndb-backup/first, has: {status: {state: Running}}}
  - {patch: ndb/db, with: {spec: {backup: {backoffLimit: 2}}}}
  - {expect: ndb/db, is: Ready, has: {status: {processedGeneration: 2}}}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {DataMemory: 30M}}}}}
  - {expect: ndb/db, is: not UpToDate, because: "*waiting for Backup first to end"}
  - wait: 2m
  - {expect: history, of: [delete pod/db-*], equals: []}
  - heal: slow-action
  - {expect: ndb-backup/first, has: {status: {state: Succeeded}}}
  - {expect: ndb/db, is: Ready, has: {status: {processedGeneration: 3}}, within: 10m}
