description: The first node never starts without the restored data. If the staged copy is lost after the commit, it is made again.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {inject: slow-action, into: bootstrap}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: galera/db, has: {bootstrapping: [db-pxc-0]}}
  - inject: storage-refuses
  - {delete: pvc, labels: {quorate.dev/restore: back}}
  - {expect: pods, labels: {quorate.dev/restore: back}, where: {status: {phase: Running}}, is: gone}
  - heal: slow-action
  - {expect: galera/db, has: {primary: [], waiting: [db-pxc-0]}, for: 1m}
  - {expect: pxc-restore/back, has: {status: {state: Starting Cluster}}}
  - heal: storage-refuses
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
