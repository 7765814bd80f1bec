description: BestEffortParallel would take two of four voters at once. The wave shrinks to keep the majority.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 4, memberUpdateStrategy: BestEffortParallel}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: service/etcd
    routesTo: ["*"]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: ["create pod/etcd-?", "delete pod/etcd-?"]
    equals:
      [create */*-0, create */*-1, create */*-2, create */*-3, delete */*-1, create */*-1, delete */*-2, create */*-2,
       delete */*-3, create */*-3, delete */*-0, create */*-0]
