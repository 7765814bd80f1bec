description: >
  Both replicas' Nodes are deleted. The StatefulSet recreates only the first pod, and the second counts as lost too.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with:
      spec:
        replicas: 1
        podManagementPolicy: OrderedReady
        membershipReconfiguration: {logSyncAction: null, promoteAction: null}
        roles: [{name: primary, isLeader: true}, {name: replica, accessMode: Readonly, canVote: false}]
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {replicas: 3}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-1}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: rsm/etcd, is: Degraded, because: "ReplacementBlocked: *most of the members' nodes seem to be gone", for: 5m}
  - {expect: history, of: [delete pvc/*], equals: []}
