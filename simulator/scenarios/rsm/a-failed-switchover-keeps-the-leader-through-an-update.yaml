description: The leader is not deleted while its switchover keeps failing.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: failing-action
    into: switchover
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Degraded
    because: etcd-2-0-switchover-r3
    for: 5m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
      - delete pod/etcd-2
      - create job/etcd-2-0-switchover
      - create job/etcd-2-0-switchover-r2
      - create job/etcd-2-0-switchover-r3
  - heal: failing-action
  - delete: job/etcd-2-0-switchover-r3
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-0-switchover-r4
      - delete pod/etcd-0
