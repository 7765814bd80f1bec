description: Deleting with the orphan policy leaves the group running.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - delete: rsm/etcd
    cascade: orphan
  - expect: rsm/etcd
    is: gone
  - expect: service/etcd
    routesTo: [etcd-0]
    for: 1m
  - expect: history
    of: [delete */*]
    equals: [delete rsm/etcd]
