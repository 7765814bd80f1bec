description: 3 to 2 to 3 while the leave runs. It finishes, and the member gets a fresh pod and a join.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: slow-action
    into: member-leave
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: job/etcd-2-2-member-leave
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - heal: slow-action
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave
      - delete pod/etcd-2
      - create job/etcd-3-2-member-join
      - create job/etcd-3-2-log-sync
      - create job/etcd-3-2-promote
