description: A cluster that is made again under its old name archives apart from the old one, whose backup and logs it can restore.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 1}, backup: {pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc/db, is: BackupHealthy}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - wait: 1m
  - delete: pxc/db
  - {expect: pods, is: gone}
  - delete: pvc
  - {expect: pvc, is: gone}
  - {apply: ../../manifests/pxc-backups.yaml, with: {spec: {backup: {pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}}
  - {expect: pxc/db, is: BackupHealthy}
  - {expect: galera/db, has: {storage: {archives: 2}}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {spec: {pitr: {type: latest}}}
  - {expect: pxc-restore/back, has: {status: {state: Succeeded, restoredTo: {position: "00000001-*"}}}}
