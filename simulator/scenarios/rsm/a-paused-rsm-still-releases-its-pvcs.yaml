description: The policy changes to Retain while the RSM is paused. A foreground deletion would otherwise delete the PVCs.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: pvc, count: 1, has: {metadata: {ownerReferences: [{name: etcd}]}}}
  - {patch: rsm/etcd, with: {spec: {paused: true, persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}}}
  - {expect: pvc, where: {metadata: {ownerReferences: [{name: etcd}]}}, count: 0}
