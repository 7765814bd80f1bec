description: >
  An idle group is seldom asked and never written to. When the lead then moves, with no pod event and no Event, the
  Service follows within one probe period.
steps:
  - inject: lost-events
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {expect: quiet, for: 2m}
  - {expect: group/etcd, has: {isLeftAlone: true}, within: 0s, for: 1m}
  - {inject: election, into: pod/etcd-2}
  - {expect: service/etcd, routesTo: [etcd-2], within: 2500ms}
  - {inject: election, into: pod/etcd-1}
  - {expect: service/etcd, routesTo: [etcd-1], within: 2500ms}
