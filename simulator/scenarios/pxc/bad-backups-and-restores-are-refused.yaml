description: The CRDs refuse a Restore with no source or two, an edit of a spec, and a storage without its section.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {patch: pxc-backup/first, with: {spec: {storageName: disk}}, refused: cannot change}
  - {apply: ../../manifests/pxc-restore.yaml, with: {spec: {backupName: null}}, refused: either}
  - {apply: ../../manifests/pxc-restore.yaml, with: {spec: {backupSource: {storageName: s3}}}, refused: either}
  - {patch: pxc/db, with: {spec: {backup: {storages: {blob: {type: azure}}}}}, refused: section}
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - apply: ../../manifests/pxc-backup.yaml
    with: {metadata: {name: unknown}, spec: {storageName: tape, containerOptions: {env: []}}}
  - {expect: pxc-backup/unknown, has: {status: {reason: InvalidSpec, error: "spec.storageName*", ignored: spec.containerOptions}}}
