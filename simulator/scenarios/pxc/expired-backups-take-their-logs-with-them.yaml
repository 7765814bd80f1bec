description: When retention deletes a backup, the logs that only it could use go too, and the recovery window moves.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {backup: {schedule: [{name: often, schedule: "*/2 * * * *", storageName: s3, keep: 1}], pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc/db, is: BackupHealthy}
  - wait: 6m
  - {patch: pxc/db, with: {spec: {backup: {schedule: null}}}}
  - {expect: pxc-backups, count: 1, is: PITRReady}
  - {expect: galera/db, has: {storage: {backups: 1, archives: 1, hasUselessLogs: false}}}
  - {expect: pxc/db, has: {status: {backup: {recoveryWindow: {from: "*"}}}}}
