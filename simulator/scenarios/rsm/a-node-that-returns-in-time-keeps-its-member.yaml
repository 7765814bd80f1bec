description: >
  A deleted Node registers again before five minutes are over. Its member goes on with its data.
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-2, phase: Pending}}}}
  - wait: 2m
  - heal: node-loss
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Cancelled}}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*, delete pvc/*], equals: [], for: 10m}
