description: A restore needs no edit of the spec, which another tool may manage. It commits only once a paused cluster is resumed.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - {expect: pxc/db, is: ready}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {comments: "*resumed*", committed: null}}, for: 1m}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}}
  - {expect: pxc/db, is: ready, has: {metadata: {generation: 3}}}
