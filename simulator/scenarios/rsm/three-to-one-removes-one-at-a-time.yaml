description: >
  3 to 1 under Parallel pod management is leave 2, remove 2, leave 1, remove 1, with the same leader throughout.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - expect: service/etcd
    routesTo: [etcd-0]
    within: 0s
    for: 1m
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave
      - delete pod/etcd-2
      - create job/etcd-2-1-member-leave
      - delete pod/etcd-1
