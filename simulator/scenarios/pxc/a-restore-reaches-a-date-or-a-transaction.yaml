description: Restores stop before a date or a transaction, or skip some. A target beyond the archive is refused.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 1}, backup: {pitr: {enabled: true, storageName: s3, timeBetweenUploads: 20}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc/db, is: BackupHealthy}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - wait: 5m
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: future}, spec: {pitr: {type: transaction, gtid: "00000001-0000-4000-8000-000000000000:9999"}}}
  - {expect: pxc-restore/future, has: {status: {reason: TargetOutOfRange, committed: null}}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: date}, spec: {pitr: {type: date, date: "2025-01-01 00:04:00"}}}
  - {expect: pxc-restore/date, has: {status: {state: Succeeded, restoredTo: {time: "2025-01-01T00:03:59*"}}}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: transaction}, spec: {pitr: {type: transaction, gtid: "00000001-0000-4000-8000-000000000000:250"}}}
  - {expect: pxc-restore/transaction, has: {status: {state: Succeeded, restoredTo: {position: "*:249"}}}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: skip}, spec: {pitr: {type: skip, gtid: "00000001-0000-4000-8000-000000000000:250-255"}}}
  - {expect: pxc-restore/skip, has: {status: {state: Succeeded}}}
