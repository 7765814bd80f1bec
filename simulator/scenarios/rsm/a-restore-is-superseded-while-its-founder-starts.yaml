description: >
  A Restore takes the place of another whose founder is just starting. That pod starts on the earlier copy and is stopped,
  and the group ends up with the later one.
flags: {"rsm":["--replace-after-seconds=20"]}
seed: 799895755
steps:
  - {inject: local-volumes}
  - {addNode: node-4, zone: zone-1}
  - {addNode: node-5, zone: zone-2}
  - {apply: "../../../operators/rsm/examples/etcd.yaml"}
  - {apply: {apiVersion: v1, kind: Secret, metadata: {name: soak}, stringData: {AWS_ACCESS_KEY_ID: soak-id, AWS_SECRET_ACCESS_KEY: the-key-of-the-soak}}}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {backup: {storages: {soak: {type: s3, s3: {bucket: soak, credentialsSecret: soak}}}}}}}
  - {patch: ReplicatedStateMachine/etcd, with: [{"op":"replace","path":"/spec/template/spec/topologySpreadConstraints/0/whenUnsatisfiable","value":"ScheduleAnyway"}]}
  - {expect: ReplicatedStateMachine/etcd, is: Ready}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {replicas: 0}}}
  - {wait: 224s}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {replicas: 3}}}
  - {wait: 38s}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {paused: true}}}
  - {wait: 2ms}
  - {wait: 7s}
  - {apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineBackup, metadata: {name: backup-3}, spec: {clusterName: etcd, storageName: soak}}}
  - {wait: 20s}
  - {apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineRestore, metadata: {name: restore-3}, spec: {clusterName: etcd, backupName: backup-3}}}
  - {wait: 315s}
  - {wait: 4s}
  - {apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineRestore, metadata: {name: restore-4}, spec: {clusterName: etcd, backupName: backup-3}}}
  - {wait: 6s}
  - {apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineRestore, metadata: {name: restore-5}, spec: {clusterName: etcd, backupName: backup-3}}}
  - {wait: 1610ms}
  - {wait: 1064ms}
  - {inject: node-loss, into: pod/etcd-2}
  - {wait: 29ms}
  - {heal: node-loss}
  - {wait: 22ms}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {paused: null}}}
  - {wait: 1s}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {replicas: 4}}}
  - {wait: 10s}
  - {inject: partition, into: node/node-5}
  - {wait: 932ms}
  - {mishap: conflict:14}
  - {wait: 9s}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {replicas: 5}}}
  - {heal: partition}
  - {expect: ReplicatedStateMachine/etcd, is: Ready, within: 10m}
  - {expect: ReplicatedStateMachineRestore/restore-4, has: {status: {state: Failed, reason: Superseded}}}
  - {expect: ReplicatedStateMachineRestore/restore-5, has: {status: {state: Succeeded}}}
  - {expect: ReplicatedStateMachine/etcd, is: Ready}
  - {expect: group/etcd, has: {hasLostWrites: false}}
