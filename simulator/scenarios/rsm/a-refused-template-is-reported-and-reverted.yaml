description: The API server refuses the StatefulSet. Degraded passes on its words, and reverting recovers.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/name, value: Not_A_Name}]
  - expect: rsm/etcd
    is: Degraded
    because: "refused StatefulSet etcd*Not_A_Name"
  - inject: election
    into: pod/etcd-1
  - expect: service/etcd
    routesTo: [etcd-1]
  - wait: 5s
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - expect: rsm/etcd
    is: not Degraded
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
