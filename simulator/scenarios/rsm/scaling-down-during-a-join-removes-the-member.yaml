description: 3 to 4 to 3 while the join runs. It finishes, and the member gets a leave.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: slow-action
    into: member-join
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: job/etcd-2-3-member-join
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - wait: 30s
  - heal: slow-action
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-join
      - create job/etcd-3-3-member-leave
      - delete pod/etcd-3
