description: A group is not resized while a backup of it is taken.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - {inject: slow-action, into: backup}
  - apply: ../../manifests/rsm-backup.yaml
  - {expect: rsm-backup/first, has: {status: {state: Running}}}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: rsm/etcd, is: Progressing, because: "*waits for Backup first"}
  - wait: 1m
  - {expect: pod/etcd-3, is: gone}
  - heal: slow-action
  - {expect: rsm-backup/first, has: {status: {state: Succeeded}}}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3]}}
