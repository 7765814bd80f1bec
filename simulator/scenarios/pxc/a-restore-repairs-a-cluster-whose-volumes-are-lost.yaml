description: A restore needs no ready cluster, so it brings back one that has lost all its volumes.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 2}}}
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - delete: pvc
  - delete: pods
  - {expect: pxc/db, is: error, because: no volume holds}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
  - {expect: pxc/db, is: ready}
