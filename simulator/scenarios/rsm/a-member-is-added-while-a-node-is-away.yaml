description: >
  One of three nodes is silent. A fourth member joins as a learner, and the group then has three voters up.
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {addNode: node-4}
  - {inject: node-failure, into: pod/etcd-1}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3], failovers: 0}}
  - {expect: rsm/etcd, has: {status: {serving: 3/4}}}
  - heal: node-failure
  - {expect: rsm/etcd, is: Ready}
