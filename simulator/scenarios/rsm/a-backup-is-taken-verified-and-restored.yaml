description: A backup is taken and verified beside the running group, and a restore founds the group again from it.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - apply: ../../manifests/rsm-backup.yaml
  - {expect: rsm-backup/first, has: {status: {state: Succeeded}}}
  - {patch: rsm-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: rsm-backup/first, is: Verified}
  - {expect: rsm/etcd, is: BackupHealthy, has: {status: {backup: {lastVerified: {name: first}}}}}
  - {expect: history, of: [delete pod/etcd-*], equals: []}
  - apply: ../../manifests/rsm-restore.yaml
  - {expect: rsm-restore/back, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: group/etcd, has: {restoredFrom: a backup of etcd, voters: [etcd-0, etcd-1, etcd-2]}}
  - {expect: rsm/etcd, is: Ready, has: {status: {backup: {active: null, lastSuccess: null}}}}
  - {expect: pvc, count: 3}
