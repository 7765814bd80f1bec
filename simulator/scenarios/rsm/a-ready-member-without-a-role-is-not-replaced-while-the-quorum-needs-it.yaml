description: >
  One member has a bad template, and another lacks only its role probe. The third still has a role, so the second must be
  voting, and is left alone however long that lasts.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: broken-image, into: "etcd:broken"}
  - {patch: rsm/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]}
  - {expect: history, of: [delete pod/*], equals: [delete pod/etcd-1]}
  - {inject: failing-probe, into: pod/etcd-2}
  - {expect: service/etcd, routesTo: [etcd-0], for: 7m}
  - {expect: history, of: [delete pod/*], equals: []}
