description: >
  Every member has been without a role for minutes when a bad template arrives. One pod gets it, and the others wait to
  see how that one fares, so the group still has a quorum when it recovers.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: hang, into: pod/etcd-0}
  - {inject: hang, into: pod/etcd-2}
  - wait: 2m
  - {inject: broken-image, into: "etcd:broken"}
  - {patch: rsm/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]}
  - wait: 1m
  - heal: hang
  - {expect: rsm/etcd, is: Available}
  - {expect: history, of: [delete pod/*], equals: [delete pod/etcd-0]}
