description: BestEffortParallel replaces half the followers together.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 5, memberUpdateStrategy: BestEffortParallel}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: pods
    where: {metadata: {deletionTimestamp: "*"}}
    count: 2
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
      - delete pod/etcd-2
      - delete pod/etcd-3
      - delete pod/etcd-4
      - create job/etcd-2-0-switchover
      - delete pod/etcd-0
