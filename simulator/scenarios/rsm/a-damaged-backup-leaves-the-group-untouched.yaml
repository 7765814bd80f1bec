description: Verification finds a damaged backup, and a Restore of it fails before any member stops.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - apply: ../../manifests/rsm-backup.yaml
  - {expect: rsm-backup/first, has: {status: {state: Succeeded}}}
  - {inject: altered-chunk, into: first}
  - {patch: rsm-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: rsm-backup/first, is: not Verified, because: Corrupt}
  - {expect: rsm/etcd, is: not BackupHealthy, because: VerificationFailed}
  - apply: ../../manifests/rsm-restore.yaml
  - {expect: rsm-restore/back, has: {status: {state: Failed, reason: Corrupt}}}
  - heal: altered-chunk
  - {patch: rsm/etcd, with: {spec: {backup: {format: another}}}}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: foreign}}
  - {expect: rsm-restore/foreign, has: {status: {state: Failed, reason: Incompatible}}}
  - {expect: rsm/etcd, is: Ready, has: {status: {backup: {restore: null}}}}
  - {expect: history, of: [delete pod/etcd-*, delete pvc/data-*], equals: []}
