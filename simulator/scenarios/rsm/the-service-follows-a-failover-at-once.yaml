description: >
  Probes are 10 s apart and an election takes 1 s. When the leader crashes or is deleted, the Service follows well
  before the next probe.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roleProbe: {periodSeconds: 10}, membershipReconfiguration: {switchoverAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - wait: 13s
  - {inject: crash, into: pod/etcd-0}
  - {expect: service/etcd, routesTo: [etcd-1], within: 1500ms}
  - {expect: rsm/etcd, is: Ready}
  - wait: 13s
  - delete: pod/etcd-1
  # The engine takes another second to stop.
  - {expect: service/etcd, routesTo: [etcd-2], within: 2500ms}
  - {expect: rsm/etcd, is: Ready}
