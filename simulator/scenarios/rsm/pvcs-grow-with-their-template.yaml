description: A larger request reaches every PVC, that of a later member too, and restarts no pod. A refusal is reported.
steps:
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: example.com/disk}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: [{op: add, path: /spec/volumeClaimTemplates/0/spec/storageClassName, value: disk}]
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: [{op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 2Gi}]}
  - {expect: rsm/etcd, is: Degraded, because: ResizeRefused}
  - {patch: storageclass/disk, with: {allowVolumeExpansion: true}}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: pvc, count: 4, has: {status: {capacity: {storage: 2Gi}}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, is: not Degraded}
  - {expect: history, of: [delete pod/etcd-?, delete statefulset/*], equals: []}
