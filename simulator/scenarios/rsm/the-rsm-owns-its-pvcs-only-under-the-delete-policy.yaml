description: The owner references follow the policy, also when it changes just before the deletion.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: pvc, has: {metadata: {ownerReferences: null}}}
  - {patch: rsm/etcd, with: {spec: {replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}
  - {expect: pvc, count: 2, has: {metadata: {ownerReferences: [{kind: ReplicatedStateMachine, name: etcd}]}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: quiet, for: 1m}
  - {patch: rsm/etcd, with: {spec: {persistentVolumeClaimRetentionPolicy: null}}}
  - {expect: pvc, where: {metadata: {ownerReferences: [{name: etcd}]}}, count: 0}

  - {patch: rsm/etcd, with: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}
  - {expect: pvc, count: 2, has: {metadata: {ownerReferences: [{name: etcd}]}}}
  - inject: operator-down
  - {patch: rsm/etcd, with: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}}}
  - delete: rsm/etcd
  - heal: operator-down
  - {expect: rsm/etcd, is: gone}
  - {expect: pvc, count: 2, for: 1m}
