description: >
  With no operator the leader stops after half of its grace period, and with no candidate it stops at once.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - inject: operator-down
  - {drain: pod/etcd-0, within: 20s}
  - {expect: group/etcd, has: {leader: etcd-1, failovers: 1}}
  - heal: operator-down
  - heal: cordon
  - {patch: rsm/etcd, with: {spec: {replicas: 1}}}
  - {expect: rsm/etcd, is: Ready}
  - {drain: pod/etcd-0, within: 5s}
  - {expect: rsm/etcd, is: Ready}
