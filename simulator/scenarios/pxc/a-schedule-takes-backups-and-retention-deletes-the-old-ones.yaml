description: A schedule takes a backup at each slot. Retention keeps the newest, and leaves one that was made by hand.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {patch: pxc/db, with: {spec: {backup: {schedule: [{name: often, schedule: "*/2 * * * *", storageName: s3, keep: 1}]}}}}
  - {expect: pxc-backups, count: 2, has: {status: {state: Succeeded}}}
  - wait: 3m
  - {expect: pxc-backups, count: 2, has: {status: {state: Succeeded}}}
  - {patch: pxc/db, with: {spec: {backup: {schedule: null}}}}
  - {expect: pxc-backups, count: 2, has: {status: {state: Succeeded}}}
  - {expect: galera/db, has: {storage: {backups: 2, unfinished: 0}}}
  - {expect: pxc/db, is: BackupHealthy}
