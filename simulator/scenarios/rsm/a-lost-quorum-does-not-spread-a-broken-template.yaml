description: >
  An update halts on a bad image, and then a second member drops out for a while. The survivors keep their image.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: broken-image
    into: etcd:broken
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]
  - wait: 10m
  - inject: hang
    into: pod/etcd-2
  - wait: 2m
  - heal: hang
  - expect: service/etcd
    routesTo: ["*"]
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
