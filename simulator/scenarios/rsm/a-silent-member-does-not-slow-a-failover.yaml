description: >
  One of five members never answers a poll. The Service still follows an election at once.
steps:
  - {addNode: node-4}
  - {addNode: node-5, zone: zone-2}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 5}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-failure, into: pod/etcd-4}
  - wait: 20s
  - {inject: crash, into: pod/etcd-0}
  - {expect: service/etcd, routesTo: [etcd-1], within: 1500ms}
