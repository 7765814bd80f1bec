description: A gap is reported and a backup is taken at once. An earlier backup can still be restored alone, but not across the gap.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 1}, backup: {pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc/db, is: BackupHealthy}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - wait: 1m
  - inject: storage-refuses
  - wait: 1m
  - inject: purged-logs
  - heal: storage-refuses
  - {expect: events, where: {reason: LogGap}}
  - {expect: pxc-backup/first, is: not PITRReady, because: LogGap}
  - {expect: pxc-backups, count: 3, has: {status: {state: Succeeded}}}
  - {expect: pxc/db, is: BackupHealthy}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: across}, spec: {pitr: {type: latest}}}
  - {expect: pxc-restore/across, has: {status: {reason: TargetOutOfRange, comments: "*gap*"}}}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
