description: Under Parallel the switchover is best effort. It is tried once, and then every pod goes.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {memberUpdateStrategy: Parallel}}
  - expect: rsm/etcd
    is: Ready
  - inject: failing-action
    into: switchover
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-0-switchover
      - delete pod/etcd-0
      - delete pod/etcd-1
      - delete pod/etcd-2
  - heal: failing-action
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:last"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-3-?-switchover
      - delete pod/etcd-0
      - delete pod/etcd-1
      - delete pod/etcd-2
