description: An image that cannot run takes down one follower and no more. Reverting it heals the group with no help.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: broken-image
    into: etcd:broken
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]
  - wait: 5m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
