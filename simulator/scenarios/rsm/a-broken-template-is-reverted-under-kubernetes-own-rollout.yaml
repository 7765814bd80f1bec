description: >
  Under a RollingUpdate, Kubernetes would wait for ever for the pod of a bad template. Reverting is still enough.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, podManagementPolicy: null, memberUpdateStrategy: null, updateStrategy: {type: RollingUpdate}}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - inject: broken-image
    into: etcd:broken
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]
  - wait: 2m
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: ["delete pod/etcd-?"]
    equals: [delete pod/etcd-2, delete pod/etcd-2]
