description: Roles arrive through the kubelet's Events, and through the agent's own, when no agent can be polled.
steps:
  - inject: unreachable-agents
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: election
    into: pod/etcd-1
  - expect: service/etcd
    routesTo: [etcd-1]
  - wait: 5s
  - expect: events
    where: {reason: checkRole}
    count: 0

  - apply: ../../../operators/rsm/examples/etcd.yaml
    namespace: direct
    with: {spec: {roleProbe: {roleUpdateMechanism: DirectAPIServerEventUpdate}}}
  - expect: rsm/etcd
    namespace: direct
    is: Ready
  - inject: election
    into: pod/etcd-2
    namespace: direct
  - expect: service/etcd
    namespace: direct
    routesTo: [etcd-2]
    within: 3s
