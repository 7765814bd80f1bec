description: A backup waits for a storage that is down. One that stays down fails the backup, and so does a missing Secret.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {backup: {backoffLimit: 0}}}
  - {expect: pxc/db, is: ready}
  - inject: storage-down
  - apply: ../../manifests/pxc-backup.yaml
  - wait: 2m
  - heal: storage-down
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - inject: storage-down
  - apply: ../../manifests/pxc-backup.yaml
    with: {metadata: {name: second}}
  - {expect: pxc-backup/second, has: {status: {state: Failed, reason: StorageUnreachable}}, within: 10m}
  - heal: storage-down
  - delete: secret/s3
  - apply: ../../manifests/pxc-backup.yaml
    with: {metadata: {name: third}}
  - {expect: pxc-backup/third, has: {status: {state: Failed, reason: CredentialsMissing}}}
