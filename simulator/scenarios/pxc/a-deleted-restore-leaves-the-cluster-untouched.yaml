description: A restore that is deleted before its commit changes nothing, and its scratch claim goes.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {inject: slow-action, into: staging}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Restoring}}}
  - delete: pxc-backup/first
  - {expect: pxc-backup/first, for: 30s}
  - delete: pxc-restore/back
  - {expect: pxc-restores, is: gone}
  - {expect: pxc-backups, is: gone}
  - {expect: pvc, count: 1}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0], outages: 0, hasLostWrites: false}}
  - {expect: galera/db, has: {storage: {backups: 1}}}
