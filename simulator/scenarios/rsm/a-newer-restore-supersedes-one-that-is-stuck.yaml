description: >
  A second Restore takes over from one whose copy does not arrive, and the group never starts on the first.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - apply: ../../manifests/rsm-backup.yaml
  - {expect: rsm-backup/first, has: {status: {state: Succeeded}}}
  - {inject: slow-action, into: installation}
  - apply: ../../manifests/rsm-restore.yaml
  - {expect: rsm/etcd, is: Progressing, because: "Restoring: *waiting for the data of etcd-0"}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: again}}
  - {expect: rsm-restore/back, has: {status: {state: Failed, reason: Superseded}}}
  - heal: slow-action
  - {expect: rsm-restore/again, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: rsm/etcd, is: Ready}
