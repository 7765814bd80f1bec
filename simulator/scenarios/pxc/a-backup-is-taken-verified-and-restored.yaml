description: A backup is taken and verified beside the running cluster, and a restore gives it exactly that data.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {pxc: {size: 2}}}
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {patch: pxc-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: pxc-backup/first, is: Verified}
  - {expect: pxc/db, is: BackupHealthy, has: {status: {backup: {lastVerified: {name: first}}}}}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0], outages: 0, hasLostWrites: false}}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], bootstraps: [db-pxc-0, db-pxc-0]}}
  - {expect: pxc/db, is: ready, has: {status: {backup: {active: null, lastSuccess: null}}}}
  - {expect: pvc, count: 2}
  - {expect: jobs, is: gone}
  - {expect: quiet, for: 10m}
