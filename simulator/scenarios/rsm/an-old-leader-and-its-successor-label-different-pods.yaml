description: >
  A stalled leader of the operator resumes during an election, and gives the leader label to a different pod than its successor.
  The successor corrects that, and the group is scaled down with no lost write.
flags: {"rsm":["--replace-after-seconds=20"]}
seed: 29692162
steps:
  - {addNode: node-4, zone: zone-1}
  - {addNode: node-5, zone: zone-2}
  - {apply: "../../../operators/rsm/examples/etcd.yaml"}
  - {apply: {apiVersion: v1, kind: Secret, metadata: {name: soak}, stringData: {AWS_ACCESS_KEY_ID: soak-id, AWS_SECRET_ACCESS_KEY: the-key-of-the-soak}}}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {backup: {storages: {soak: {type: s3, s3: {bucket: soak, credentialsSecret: soak}}}}}}}
  - {inject: broken-image, into: soak.invalid/broken:1}
  - {patch: ReplicatedStateMachine/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "soak.invalid/broken:1"}]}
  - {wait: 9s}
  - {patch: ReplicatedStateMachine/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5"}]}
  - {wait: 9s}
  - {inject: failing-probe, into: pod/etcd-1}
  - {wait: 516ms}
  - {patch: ReplicatedStateMachine/etcd, with: {metadata: {annotations: {quorate.dev/switchover: etcd-2}}}}
  - {wait: 304ms}
  - {apply: {apiVersion: quorate.dev/v1alpha1, kind: ReplicatedStateMachineBackup, metadata: {name: backup-3}, spec: {clusterName: etcd, storageName: soak}}}
  - {wait: 17s}
  - {mishap: failed-read:2}
  - {heal: failing-probe}
  - {expect: ReplicatedStateMachine/etcd, is: Ready}
  - {inject: partition, into: pod/etcd-2, from: [operator]}
  - {wait: 19ms}
  - {patch: ReplicatedStateMachine/etcd, with: {spec: {replicas: 1}}}
  - {mishap: old-leader:6}
  - {wait: 5s}
  - {inject: crash, into: pod/etcd-0}
  - {wait: 5s}
  - {inject: node-failure, into: pod/etcd-1}
  - {wait: 10s}
  - {heal: partition}
  - {heal: node-failure}
  - {expect: ReplicatedStateMachine/etcd, is: Ready, within: 10m}
  - wait: 10s
  - {expect: group/etcd, has: {voters: [etcd-0], hasLostWrites: false}}
