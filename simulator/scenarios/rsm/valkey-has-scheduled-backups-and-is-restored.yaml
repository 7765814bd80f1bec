description: A schedule takes a backup of a group that has no learners, and that group is restored from one.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../../operators/rsm/examples/valkey.yaml
  - {expect: rsm/valkey, is: Ready}
  - patch: rsm/valkey
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - patch: rsm/valkey
    with: {spec: {backup: {schedule: [{name: often, schedule: "*/5 * * * *", storageName: s3, keep: 1}]}}}
  - {expect: rsm/valkey, is: BackupHealthy, within: 6m}
  - {patch: rsm/valkey, with: {spec: {backup: {schedule: null}}}}
  - apply: ../../manifests/rsm-backup.yaml
    with: {spec: {clusterName: valkey}}
  - apply: ../../manifests/rsm-restore.yaml
    with: {spec: {clusterName: valkey}}
  - {expect: rsm-restore/back, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: group/valkey, has: {restoredFrom: a backup of valkey, voters: [valkey-0, valkey-1, valkey-2]}}
