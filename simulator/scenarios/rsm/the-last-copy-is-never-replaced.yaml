description: >
  The node of a group of one is deleted. Its PVC stays, even on request.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-0}
  - {expect: rsm/etcd, is: not Available, within: 45s}
  - {expect: rsm/etcd, is: Degraded, because: ReplacementBlocked}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-0}}}}
  - {expect: events, where: {reason: ReplacementRefused, message: "*the only copy of the data"}}
  - {expect: history, of: [create job/*, delete pvc/*], equals: [], for: 5m}
  - heal: node-loss
  - {expect: rsm/etcd, is: Ready}
