description: >
  A follower has just failed a probe and still has its label. It is replaced first, and no healthy one until it is
  back.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-2
  - wait: 2500ms
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-2
      - delete pod/etcd-1
      - create job/etcd-2-0-switchover
      - delete pod/etcd-0
