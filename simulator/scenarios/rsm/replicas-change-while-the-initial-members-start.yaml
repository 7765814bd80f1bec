description: >
  Replicas goes from 3 to 5 after some founders have run. The extra pods wait and then join, so no second group is
  founded.
steps:
  - inject: unschedulable
    into: pod/etcd-2
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: pod/etcd-0
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Progressing
    because: Initializing
    has: {status: {initReplicas: 3, replicas: 3}}
    for: 1m
  - heal: unschedulable
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3, etcd-4], learners: []}
