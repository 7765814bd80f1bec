description: Two of three members lose their volumes. The group stays down until a Restore names the survivor.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: unschedulable, into: pod/etcd-0}
  - {inject: unschedulable, into: pod/etcd-2}
  - delete: pvc/data-etcd-0
  - delete: pvc/data-etcd-2
  - delete: pod/etcd-0
  - delete: pod/etcd-2
  - {expect: rsm/etcd, is: not Available, because: NoLeader}
  - heal: unschedulable
  - wait: 2m
  - {expect: group/etcd, has: {leader: null, restoredFrom: null}}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: back}, spec: {backupName: null, fromPod: etcd-1}}
  - {expect: rsm-restore/back, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: group/etcd, has: {restoredFrom: etcd-1, voters: [etcd-0, etcd-1, etcd-2]}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: pvc, count: 3}
