description: Agents that hold no question are not pestered with them, and polls bring their news when Events are lost.
flags: {rsm: [--agent-image, "agent:1"]}
steps:
  - inject: lost-events
  - {inject: old-agent, into: "agent:1"}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - wait: 2m
  - {expect: group/etcd, has: {isLeftAlone: true}, for: 1m}
  - {inject: election, into: pod/etcd-2}
  - {expect: service/etcd, routesTo: [etcd-2], within: 35s}
