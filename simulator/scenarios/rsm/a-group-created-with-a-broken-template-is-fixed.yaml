description: No founder can run. Mending the template replaces them all.
steps:
  - inject: broken-image
    into: quorate.invalid/etcd:3.5
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - wait: 1m
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:mended"}]
  - expect: rsm/etcd
    is: Ready
