description: >
  The leader's node dies and is tainted. The member is replaced after five minutes, and the node's return then harms
  nothing.
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {addNode: node-4}
  - {inject: node-failure, into: pod/etcd-0}
  - {inject: out-of-service, into: node/node-1}
  - {expect: rsm/etcd, is: Degraded, because: "VolumeLost: the volume of etcd-0 was on node node-1*300 seconds"}
  - {expect: history, of: [create job/*, delete pvc/*], equals: [], for: 4m}
  - {expect: rsm/etcd, is: Available, within: 0s}
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-0, phase: Succeeded}}}}
  - {expect: rsm/etcd, has: {status: {serving: 3/3, members: [{name: etcd-0, state: Serving, node: node-4}]}}}
  - {expect: events, where: {reason: VolumeLost}, count: 1}
  - heal: node-failure
  - heal: out-of-service
  - {expect: rsm/etcd, is: Ready}
  - {expect: quiet, for: 10m}
  - {expect: group/etcd, has: {leader: etcd-1, voters: [etcd-0, etcd-1, etcd-2]}}
