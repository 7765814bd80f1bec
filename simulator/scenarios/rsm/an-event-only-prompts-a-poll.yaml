description: >
  An Event says that a follower leads, with a date far in the future. It changes no label, and the next real election is
  followed.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - patch: events
    where: {reason: Unhealthy, involvedObject: {name: etcd-2, fieldPath: "spec.containers{kb-role-probe}"}}
    with:
      message: >-
        Readiness probe failed:
        {"event":"Success","role":"leader","originalRole":"follower","changedFrom":"follower","version":9000000000000000}
  - {expect: service/etcd, routesTo: [etcd-0], within: 0s, for: 1m}
  - {inject: election, into: pod/etcd-1}
  - {expect: service/etcd, routesTo: [etcd-1], within: 5s, for: 1m}
  - {expect: rsm/etcd, is: Ready}
