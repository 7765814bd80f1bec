description: >
  A leader stalls while it deletes the PVC of a member that has left, and the policy then changes to Retain. The successor
  makes that request fail.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}
  - {expect: rsm/etcd, is: Ready}
  - wait: 10s
  - mishap: old-leader:16
  - {patch: rsm/etcd, with: {spec: {replicas: 2}}}
  - {expect: pod/etcd-2, is: gone}
  - {patch: rsm/etcd, with: {spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}}}}
  - {expect: pvc, count: 3, for: 1m}
  - {expect: pvc/data-etcd-2, has: {metadata: {annotations: {quorate.dev/deletion-cancelled: "*"}}}}
  - {expect: rsm/etcd, is: Ready}
