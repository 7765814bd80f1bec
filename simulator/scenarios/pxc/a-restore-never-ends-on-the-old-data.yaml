description: If the restored node loses its volume before another has copied it, a node with the old data cannot be forced. A new restore ends that.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - {apply: ../../manifests/pxc-backups.yaml, with: {spec: {pxc: {size: 2}}}}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {inject: unschedulable, into: pod/db-pxc-1}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc/db, has: {status: {galera: {members: 2}, backup: {restore: {step: Joining}}}}}
  - delete: pvc/datadir-db-pxc-0
  - delete: pod/db-pxc-0
  - {expect: galera/db, has: {primary: [], waiting: [db-pxc-0]}}
  - heal: unschedulable
  - {expect: pxc/db, is: error, because: no volume holds}
  - {patch: pxc/db, with: {metadata: {annotations: {percona.com/force-bootstrap: db-pxc-1}}}}
  - {expect: events, where: {reason: ForceRefused}}
  - {expect: galera/db, has: {primary: []}, for: 1m}
  - {apply: ../../manifests/pxc-restore.yaml, with: {metadata: {name: again}}}
  - {expect: pxc-restore/again, has: {status: {state: Succeeded}}}
  - {expect: pxc-restore/back, has: {status: {reason: Superseded}}}
