description: A restore that is stuck after its commit is held by its finalizer, and a newer one takes its place.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - apply: ../../manifests/pxc-backup.yaml
    with: {metadata: {name: second}, spec: {storageName: disk}}
  - {expect: pxc-backup/second, has: {status: {state: Succeeded}}}
  - {inject: slow-action, into: bootstrap}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: galera/db, has: {bootstrapping: [db-pxc-0]}}
  - apply: ../../manifests/pxc-restore.yaml
    with: {metadata: {name: newer}, spec: {backupName: second}}
  - {expect: pxc-restore/back, has: {status: {state: Failed, reason: Superseded}}}
  - heal: slow-action
  - {expect: pxc-restore/newer, has: {status: {state: Succeeded}}}
  - {expect: pxc/db, is: ready}
