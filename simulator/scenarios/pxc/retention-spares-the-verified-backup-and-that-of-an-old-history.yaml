description: Retention spares the newest verified backup, and the newest of a history that a restore has ended.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {backup: {schedule: [{name: often, schedule: "*/2 * * * *", storageName: s3, keep: 1}], verify: {schedule: "3 0 * * *"}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc-backups, is: Verified}
  - wait: 5m
  - {expect: pxc-backups, count: 2, has: {status: {state: Succeeded}}}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - wait: 2m
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
  - wait: 5m
  - {patch: pxc/db, with: {spec: {backup: {schedule: null}}}}
  - {expect: pxc-backups, count: 4, has: {status: {state: Succeeded}}}
