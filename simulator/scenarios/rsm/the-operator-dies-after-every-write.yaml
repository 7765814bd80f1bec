description: >
  Scaling and updating resume from the status, and repeat no Job, though the operator never survives a write.
steps:
  - inject: operator-crash-loop
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: rsm/etcd
    is: Ready
  - inject: election
    into: pod/etcd-3
  - expect: service/etcd
    routesTo: [etcd-3]
  - wait: 5s
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-join
      - create job/etcd-2-3-log-sync
      - create job/etcd-2-3-promote
      - create job/etcd-3-3-switchover
      - create job/etcd-3-3-member-leave
      - delete pod/etcd-3
      - delete pod/etcd-1
      - delete pod/etcd-2
      - create job/etcd-4-0-switchover
      - delete pod/etcd-0
  - delete: rsm/etcd
  - expect: rsm/etcd
    is: gone
