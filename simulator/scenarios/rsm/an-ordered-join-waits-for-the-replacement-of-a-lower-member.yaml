description: >
  A join loses its pod together with a lower member. Its pod comes back only after that member has joined again.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, podManagementPolicy: OrderedReady, membershipReconfiguration: {logSyncAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {replicas: 3}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: unschedulable, into: pod/etcd-3}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: pod/etcd-3}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: pod/etcd-2, is: not Ready}
  - delete: pod/etcd-3
  - heal: unschedulable
  - {expect: rsm/etcd, is: Ready, within: 10m}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3]}}
