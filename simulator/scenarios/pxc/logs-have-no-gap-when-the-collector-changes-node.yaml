description: The collector goes on from another node with no gap, and a restore reaches the latest write.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 3}, backup: {pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc/db, is: BackupHealthy}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - delete: pod/db-pxc-1
  - wait: 1m
  - {inject: crash, into: pod/db-pxc-2}
  - {delete: pods, labels: {quorate.dev/collector: db}}
  - wait: 1m
  - {expect: pxc-backups, count: 2, is: PITRReady}
  - {expect: events, where: {reason: LogGap}, is: gone}
  - apply: ../../manifests/pxc-restore.yaml
    with: {spec: {pitr: {type: latest}}}
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
