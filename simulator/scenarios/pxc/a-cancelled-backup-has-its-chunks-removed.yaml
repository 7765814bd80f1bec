description: Deleting an unfinished Backup cancels it and removes its chunks. A deletion that the storage refuses is retried.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
    with: {metadata: {name: kept, finalizers: [delete-s3-backup]}}
  - {expect: pxc-backup/kept, has: {status: {state: Succeeded}}}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: galera/db, has: {storage: {unfinished: 1}}}
  - {expect: pxc-backup/first, has: {status: {state: Running}}}
  - delete: pxc-backup/first
  - {expect: pxc-backup/first, is: gone}
  - inject: storage-refuses
  - delete: pxc-backup/kept
  - {expect: events, where: {reason: DeleteFailed}}
  - {expect: pxc-backup/kept, for: 1m}
  - heal: storage-refuses
  - {expect: pxc-backups, is: gone}
  - {expect: galera/db, has: {storage: {backups: 0, unfinished: 0}}}
