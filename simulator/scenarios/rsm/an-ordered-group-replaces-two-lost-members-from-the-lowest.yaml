description: >
  A member is lost, and then a lower one. An OrderedReady StatefulSet creates the lower pod first, so that one goes first.
flags: {rsm: [--replace-after-seconds=200]}
steps:
  - inject: local-volumes
  - {addNode: node-4}
  - {addNode: node-5, zone: zone-2}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, podManagementPolicy: OrderedReady, membershipReconfiguration: {logSyncAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {replicas: 5}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-3}
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-3, phase: Pending}}}}
  - {inject: node-loss, into: pod/etcd-1}
  - {expect: history, of: [delete pvc/*], equals: [delete pvc/data-etcd-1, delete pvc/data-etcd-3], within: 15m}
  - {expect: rsm/etcd, is: Ready}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3, etcd-4]}}
