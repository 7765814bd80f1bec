description: Passwords that changed after a backup open the restored data. A change during the staging waits for the restore.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {patch: secret/db-secrets, with: {stringData: {monitor: second}}}
  - {expect: galera/db, has: {passwords: {monitor: [second]}}}
  - {inject: slow-action, into: staging}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Restoring}}}
  - {patch: secret/db-secrets, with: {stringData: {monitor: third}}}
  - {expect: galera/db, has: {passwords: {monitor: [second]}}, for: 1m}
  - heal: slow-action
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
  - {expect: galera/db, has: {passwords: {monitor: [third]}}}
  - {expect: pxc/db, is: ready}
