description: A Restore from the first member is stuck after that member's claim was replaced. A second one still has its data.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: unschedulable, into: pod/etcd-1}
  - {inject: unschedulable, into: pod/etcd-2}
  - delete: pvc/data-etcd-1
  - delete: pvc/data-etcd-2
  - delete: pod/etcd-1
  - delete: pod/etcd-2
  - {expect: rsm/etcd, is: not Available, because: NoLeader}
  - heal: unschedulable
  - {inject: slow-action, into: installation}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: back}, spec: {backupName: null, fromPod: etcd-0}}
  - {expect: rsm/etcd, is: Progressing, because: "Restoring: *waiting for the data of etcd-0"}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: again}, spec: {backupName: null, fromPod: etcd-0}}
  - {expect: rsm-restore/back, has: {status: {state: Failed, reason: Superseded}}}
  - heal: slow-action
  - {expect: rsm-restore/again, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: group/etcd, has: {restoredFrom: etcd-0, voters: [etcd-0, etcd-1, etcd-2]}}
