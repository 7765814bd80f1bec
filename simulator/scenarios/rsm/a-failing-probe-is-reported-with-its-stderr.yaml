description: >
  A role probe that fails is named within 30 s, with its stderr and one Warning. A restart of the operator repeats
  nothing.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: failing-probe, into: pod/etcd-1}
  - {expect: rsm/etcd, is: Degraded, because: "ProbeFailed: etcd-1: the role probe fails: *db-role: not found", within: 30s}
  - inject: operator-down
  - heal: operator-down
  - {expect: quiet, for: 2m}
  - {expect: events, where: {reason: ProbeFailed}, count: 1}
  - heal: failing-probe
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, is: not Degraded}
