description: A backup is repeated when its Job or its source dies, and an update waits for it.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 3}}}
  - {expect: pxc/db, is: ready}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Running}}}
  - {inject: crash, into: pods, labels: {quorate.dev/backup: first}}
  - {expect: pxc-backup/first, has: {status: {job: {failures: 1}, message: "*being copied"}}}
  - {patch: pxc/db, with: {spec: {pxc: {annotations: {restart: now}}}}}
  - {expect: pxc/db, is: Progressing, because: Backup first has finished, for: 1m}
  - {inject: crash, into: pod/db-pxc-1}
  - wait: 10s
  - heal: slow-action
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {expect: pxc/db, is: ready}
  - {expect: galera/db, has: {hasLostWrites: false, storage: {backups: 1, unfinished: 0}}}
