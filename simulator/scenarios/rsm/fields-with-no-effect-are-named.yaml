description: The status names each field that is set and has no effect, and the group is Ready all the same.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {serviceName: peers, updateStrategy: {type: RollingUpdate}}}
  - expect: rsm/etcd
    is: Ready
    has: {status: {notes: ["spec.updateStrategy is ignored*", "spec.serviceName is ignored*etcd-headless"]}}
