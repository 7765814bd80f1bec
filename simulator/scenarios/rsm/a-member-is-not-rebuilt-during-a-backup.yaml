description: A Backup may be reading from the member, so a request to rebuild it is refused until the Backup has ended.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}}}}}}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/rsm-backup.yaml
  - {expect: rsm-backup/first, has: {status: {state: Running}}}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-1}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Refused, message: "*Backup first needs it*"}}}}
  - heal: slow-action
  - {expect: rsm-backup/first, has: {status: {state: Succeeded}}}
  - {expect: history, of: [delete pvc/*, delete pod/etcd-?], equals: []}
