description: NDB aborts a backup when a data node fails, and the Backup is taken again.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/ndb.yaml
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - {expect: ndb/db, is: Ready}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/ndb-backup.yaml
  - {expect: ndb-backup/first, has: {status: {state: Running}}}
  - wait: 5s
  - {inject: crash, into: pod/db-ndbmtd-1}
  - heal: slow-action
  - {expect: ndb-backup/first, has: {status: {job: {failures: 1}}}}
  - {expect: ndb-backup/first, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: ndb-engine/db, has: {storage: {backups: 1, unfinished: 0}}}
  - {expect: jobs, is: gone}
