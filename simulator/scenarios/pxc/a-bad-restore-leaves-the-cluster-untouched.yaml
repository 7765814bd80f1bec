description: A damaged backup, a misspelt date, a wrong key and a wrong destination each fail before the commit.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {inject: altered-chunk, into: first}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Failed, reason: Corrupt, committed: null}}}
  - heal: altered-chunk
  - {inject: lost-chunk, into: first}
  - {patch: pxc-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: pxc-backup/first, is: not Verified, because: missing}
  - {expect: pxc/db, is: not BackupHealthy, because: VerificationFailed}
  - heal: lost-chunk
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: date}, spec: {pitr: {type: date, date: "2025-13-01 00:00:00"}}}
  - {expect: pxc-restore/date, has: {status: {state: Failed, reason: InvalidSpec, comments: "spec.pitr.date*"}}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: nowhere}, spec: {backupName: null, backupSource: {storageName: s3, destination: "s3://backups/other"}}}
  - {expect: pxc-restore/nowhere, has: {status: {state: Failed, reason: BackupNotFound}}}
  - {patch: secret/key, with: {stringData: {key: second}}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: key}}
  - {expect: pxc-restore/key, has: {status: {state: Failed, reason: WrongKey}}}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0], outages: 0, hasLostWrites: false}}
  - {expect: pvc, count: 1}
