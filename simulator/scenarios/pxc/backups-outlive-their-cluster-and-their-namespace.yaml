description: A Backup can be deleted with its data after its cluster. When the namespace goes, its finalizers are released and the data is kept.
steps:
  - {apply: ../../manifests/storage-secrets.yaml, namespace: shop}
  - {apply: ../../manifests/pxc-backups.yaml, namespace: shop}
  - {apply: ../../manifests/pxc-backup.yaml, namespace: shop, with: {metadata: {name: first, finalizers: [delete-s3-backup]}}}
  - {apply: ../../manifests/pxc-backup.yaml, namespace: shop, with: {metadata: {name: second, finalizers: [delete-s3-backup]}}}
  - {expect: pxc-backups, namespace: shop, has: {status: {state: Succeeded}}}
  - {delete: pxc/db, namespace: shop}
  - {expect: pods, namespace: shop, is: gone}
  - {delete: pxc-backup/first, namespace: shop}
  - {expect: pxc-backups, namespace: shop, count: 1}
  - delete: namespace/shop
  - {expect: namespace/shop, is: gone}
  - {expect: galera/db, namespace: shop, has: {storage: {backups: 1}}}
