description: While the storage refuses, each slot fails and three failures are kept. The first slot after that succeeds.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {backup: {schedule: [{name: often, schedule: "*/2 * * * *", storageName: s3, keep: 2}]}}}
  - {expect: pxc/db, is: ready}
  - inject: storage-refuses
  - {expect: pxc/db, is: not BackupHealthy, because: LastBackupFailed}
  - {expect: pxc/db, is: ready, because: LastBackupFailed}
  - wait: 10m
  - {expect: pxc-backups, count: 3, has: {status: {reason: StorageRefused}}}
  - heal: storage-refuses
  - {expect: pxc/db, is: BackupHealthy}
  - {patch: pxc/db, with: {spec: {backup: {schedule: null}}}}
