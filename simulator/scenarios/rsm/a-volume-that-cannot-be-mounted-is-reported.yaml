description: >
  A new group's pods mount a ConfigMap that does not exist.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: [{op: add, path: /spec/template/spec/volumes, value: [{name: settings, configMap: {name: absent}}]},
           {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: settings, mountPath: /etc/db}}]
  - {expect: rsm/etcd, is: Degraded, because: "MountFailed: *absent", within: 30s}
