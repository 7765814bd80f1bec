description: The search for a new leader starts with the first probe that fails, long before the hung one loses its role.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roleProbe: {periodSeconds: 5, roleUpdateMechanism: DirectAPIServerEventUpdate}}}
  - {expect: rsm/etcd, is: Ready}
  - wait: 10s
  - {inject: hang, into: pod/etcd-0}
  - {expect: service/etcd, routesTo: [etcd-1], within: 6500ms}
  - heal: hang
  - {expect: rsm/etcd, is: Ready}
