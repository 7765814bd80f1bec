description: >
  In compatibility mode an RSM without KubeBlocks' labels has no common labels at all. Other people's objects are
  safe.
flags: {rsm: [--compatibility-mode]}
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: bystander}, spec: {ports: [{port: 80}]}}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: rsm/etcd
    is: Ready
  - expect: quiet
    for: 1m
  - delete: rsm/etcd
  - expect: history
    of: [delete service/*, delete statefulset/*]
    equals: [delete service/etcd, delete service/etcd-headless, delete statefulset/etcd]
    for: 1m
