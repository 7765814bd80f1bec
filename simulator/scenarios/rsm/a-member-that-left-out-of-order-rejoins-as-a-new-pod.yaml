description: Pod 3 leaves out of turn, and is then wanted again. It is replaced before its join.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-2
  - inject: hang
    into: pod/etcd-3
  - inject: slow-action
    into: member-leave
  - wait: 30s
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: job/etcd-2-3-member-leave
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - heal: hang
  - heal: slow-action
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3, etcd-4], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-leave
      - delete pod/etcd-3
      - create job/etcd-3-3-member-join
      - create job/etcd-3-3-log-sync
      - create job/etcd-3-3-promote
