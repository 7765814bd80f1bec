description: >
  The image is wrong for a moment, just when a committed Restore creates the Job that serves its copy. The cluster is
  down until that Job runs, so the Job is replaced once the spec is corrected.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: jobs, where: {metadata: {name: back-*-serve-*}}, count: 1}
  - {inject: missing-image, into: misspelt}
  - {patch: pxc/db, with: {spec: {pxc: {image: misspelt}}}}
  - {delete: jobs, where: {metadata: {name: back-*-serve-*}}}
  - {expect: jobs, where: {metadata: {name: back-*-serve-*}}, has: {spec: {template: {spec: {containers: [image: misspelt]}}}}}
  - {patch: pxc/db, with: {spec: {pxc: {image: "quorate.invalid/mariadb-galera:11.8"}}}}
  - {expect: pxc-restore/back, has: {status: {state: Succeeded}}, within: 5m}
  - {expect: pxc/db, is: Ready}
