description: The member on a dead node is scaled away, and its pod stays terminating. The others can still be updated.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: node-failure
    into: pod/etcd-2
  - wait: 1m
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1], learners: []}
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave
      - delete pod/etcd-2
      - delete pod/etcd-1
      - delete pod/etcd-0
