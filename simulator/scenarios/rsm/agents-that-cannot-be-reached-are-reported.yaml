description: No agent answers. Events move no label, nothing is restarted, and the status names the port.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - inject: unreachable-agents
  - {expect: rsm/etcd, is: Degraded, because: "AgentsUnreachable: *port 7373"}
  - {expect: rsm/etcd, is: not Ready}
  - {inject: election, into: pod/etcd-1}
  - {patch: rsm/etcd, with: {spec: {template: {metadata: {annotations: {release: "2"}}}}}}
  - {expect: service/etcd, routesTo: [etcd-0], within: 0s, for: 1m}
  - {expect: history, of: [create job/*, delete pod/*], equals: []}
  - heal: unreachable-agents
  - {expect: service/etcd, routesTo: [etcd-1], within: 5s}
  - {expect: rsm/etcd, is: Ready}
