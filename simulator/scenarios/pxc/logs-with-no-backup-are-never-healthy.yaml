description: Turning logs on is a rolling update, after which a backup is taken. Until it succeeds, backups do not count as healthy.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 2}}}
  - {expect: pxc/db, is: ready}
  - {inject: slow-action, into: backup}
  - {patch: pxc/db, with: {spec: {backup: {pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}}
  - {expect: pxc-backups, count: 1, has: {status: {state: Running}}}
  - {expect: pxc/db, has: {status: {backup: {recoveryWindow: null}, conditions: [{type: BackupHealthy, status: Unknown}]}}, for: 2m}
  - heal: slow-action
  - {expect: pxc/db, is: BackupHealthy, has: {status: {backup: {recoveryWindow: {from: "*"}}}}}
  - inject: storage-refuses
  - {expect: pxc/db, is: not BackupHealthy, because: ArchiveBehind}
  - heal: storage-refuses
  - {expect: pxc/db, is: BackupHealthy}
  - {patch: pxc/db, with: {spec: {backup: {pitr: null}}}}
  - {expect: deployments, is: gone}
  - {expect: pxc/db, is: ready}
