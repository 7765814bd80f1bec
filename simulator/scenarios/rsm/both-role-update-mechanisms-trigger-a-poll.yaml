description: >
  These agents can only be polled, which happens every 30 s in a quiet group. The kubelet's Events, and the agent's own,
  make the operator ask at once.
flags: {rsm: [--agent-image, "agent:1"]}
steps:
  - {inject: old-agent, into: "agent:1"}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - apply: ../../../operators/rsm/examples/etcd.yaml
    namespace: direct
    with: {spec: {roleProbe: {roleUpdateMechanism: DirectAPIServerEventUpdate}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, namespace: direct, is: Ready}
  - wait: 5s
  - {inject: election, into: pod/etcd-1}
  - {expect: service/etcd, routesTo: [etcd-1], within: 4s}
  - {inject: election, into: pod/etcd-2, namespace: direct}
  - {expect: service/etcd, namespace: direct, routesTo: [etcd-2], within: 4s}
  - {expect: events, where: {reason: checkRole}, count: 0}
