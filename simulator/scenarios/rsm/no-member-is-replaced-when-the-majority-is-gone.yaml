description: >
  Two of three Nodes are deleted. Nothing is replaced, and the group comes back with them.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-1}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: rsm/etcd, is: not Available, because: NoLeader, within: 10s}
  - {expect: rsm/etcd, is: Degraded, because: "ReplacementBlocked: *most of the members' nodes seem to be gone"}
  - {expect: quiet, for: 10m}
  - heal: node-loss
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*, delete pvc/*], equals: []}
