description: The API server refuses the pods. Status points at that, as ndb's does, and not at Galera.
steps:
  - {inject: exhausted-quota, into: pods}
  - apply: ../../../operators/pxc/examples/cluster.yaml
  - {expect: pxc/db, is: not ready, because: StatefulSet, within: 3m}
  - {expect: pxc/db, is: Degraded, because: "PodNotCreated*quota", within: 30s}
  - {expect: events, where: {type: Warning, reason: PodNotCreated}, count: 1}
  - heal: exhausted-quota
  - {expect: pxc/db, is: Ready, within: 20m}
