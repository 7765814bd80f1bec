description: A restore does not commit while the cluster refuses its spec, here one that would move the data from an emptyDir to a claim.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - {apply: ../../manifests/pxc-backups.yaml, with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: null, emptyDir: {}}}}}}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc-backup/first, has: {status: {state: Succeeded}}}
  - {patch: pxc/db, with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 1Gi}}}}}}}}
  - apply: ../../manifests/pxc-restore.yaml
  - {expect: pxc-restore/back, has: {status: {comments: "*obstacle", committed: null}}, for: 1m}
  - {patch: pxc/db, with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: null}}}}}
  - {expect: pxc-restore/back, has: {status: {state: Failed, reason: Incompatible}}}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0], outages: 0}}
