description: >
  A Restore from one member fails while a majority has a leader, even if that returns only during the staging.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: early}, spec: {backupName: null, fromPod: etcd-1}}
  - {expect: rsm-restore/early, has: {status: {state: Failed, reason: QuorumIntact}}}
  - {inject: unschedulable, into: pod/etcd-0}
  - {inject: unschedulable, into: pod/etcd-2}
  - delete: pod/etcd-0
  - delete: pod/etcd-2
  - {expect: rsm/etcd, is: not Available, because: NoLeader}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: unknown}, spec: {backupName: null, fromPod: etcd-7}}
  - {expect: rsm-restore/unknown, has: {status: {state: Failed, reason: InvalidSpec}}}
  - {inject: slow-action, into: staging}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: late}, spec: {backupName: null, fromPod: etcd-1}}
  - {expect: rsm-restore/late, has: {status: {state: Restoring}}}
  - heal: unschedulable
  - {expect: rsm-restore/late, has: {status: {state: Failed, reason: QuorumIntact}}}
  - heal: slow-action
  - {expect: rsm/etcd, is: Ready, has: {status: {backup: {restore: null}}}}
  - {expect: history, of: [delete pvc/data-*], equals: []}
  - {patch: rsm/etcd, with: {spec: {replicas: 0}}}
  - {expect: rsm/etcd, is: not Available, because: Stopped}
  - apply: ../../manifests/rsm-restore.yaml
    with: {metadata: {name: stopped}, spec: {backupName: null, fromPod: etcd-1}}
  - {expect: rsm-restore/stopped, has: {status: {state: Failed, reason: QuorumIntact}}}
