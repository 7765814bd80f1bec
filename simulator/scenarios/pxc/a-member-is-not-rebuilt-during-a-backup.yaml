description: A Backup may be reading from the member, so a request to rebuild it is refused until the Backup has ended.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - {apply: ../../manifests/pxc-backups.yaml, with: {spec: {pxc: {size: 3}}}}
  - {expect: pxc/db, is: Ready}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Running}}}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-1}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Refused, message: "*Backup first needs it*"}}}}
  - heal: slow-action
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {expect: history, of: [delete pvc/*, delete pod/db-*], equals: []}
