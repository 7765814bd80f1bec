description: A restore ends although the operator dies after each write. The first node crashes unseen after it has served, and does not pull again.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 2}}}
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - inject: operator-crash-loop
  - {inject: slow-action, into: bootstrap}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: galera/db, has: {bootstrapping: [db-pxc-0]}}
  - inject: operator-down
  - heal: slow-action
  - {expect: galera/db, has: {writer: db-pxc-0}}
  - wait: 10s
  - {inject: crash, into: pod/db-pxc-0}
  - wait: 30s
  - heal: operator-down
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
  - heal: operator-crash-loop
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], bootstraps: [db-pxc-0, db-pxc-0, db-pxc-0], hasLostWrites: false}}
