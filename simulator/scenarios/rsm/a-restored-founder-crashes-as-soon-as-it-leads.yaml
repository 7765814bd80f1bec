description: The founder crashes just after it has led on the restored copy. The Restore goes on, and succeeds.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {backup: {storages: {main: {type: s3, s3: {bucket: backups, credentialsSecret: s3}}}}}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: s3}, stringData: {AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: the-secret-key}}
  - {expect: rsm/etcd, is: Ready}
  - apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineBackup, metadata: {name: first}, spec: {clusterName: etcd, storageName: main}}
  - {expect: ReplicatedStateMachineBackup/first, has: {status: {state: Succeeded}}}
  - apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineRestore, metadata: {name: back}, spec: {clusterName: etcd, backupName: first}}
  - {expect: rsm/etcd, has: {status: {backup: {restore: {step: Loading}}}}}
  - {expect: pod/etcd-0, has: {metadata: {labels: {kubeblocks.io/role: leader}}}}
  - {expect: rsm/etcd, has: {status: {readyInitReplicas: 1}}}
  - {inject: crash, into: pod/etcd-0}
  - {expect: ReplicatedStateMachineRestore/back, has: {status: {state: Succeeded}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: group/etcd, has: {hasLostWrites: false}}
