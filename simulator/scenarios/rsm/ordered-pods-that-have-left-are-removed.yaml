description: >
  Under OrderedReady Kubernetes does not remove a surplus pod that is unready while a lower one is too. The operator
  does.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, podManagementPolicy: OrderedReady}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-3
  - inject: slow-action
    into: member-leave
  - wait: 30s
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: job/etcd-3-4-member-leave
  - inject: hang
    into: pod/etcd-4
  - wait: 30s
  - heal: slow-action
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
