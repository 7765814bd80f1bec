description: Adding a storage restarts no pod. A backup from an agent of the last release fails with the remedy, which works.
flags: {pxc: [--init-image, old]}
steps:
  - {inject: old-agent, into: old}
  - apply: ../../manifests/storage-secrets.yaml
  - {apply: ../../manifests/pxc-backups.yaml, with: {spec: {backup: null}}}
  - {expect: pxc/db, is: ready}
  - upgrade: {pxc: [--init-image, new]}
  - apply: ../../manifests/pxc-backups.yaml
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {reason: AgentTooOld, error: "*spec.pxc.annotations*"}}}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0], outages: 0, hasLostWrites: false}}
  - {patch: pxc/db, with: {spec: {pxc: {annotations: {restart: now}}}}}
  - {expect: pod/db-pxc-0, has: {metadata: {annotations: {restart: now}}}}
  - apply: ../../manifests/pxc-backup.yaml
    with: {metadata: {name: second}}
  - {expect: pxc-backup/second, has: {status: {state: Succeeded}}}
