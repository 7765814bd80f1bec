description: Somebody else's Service has the name that the RSM wants. It is reported and never touched.
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: etcd}, spec: {ports: [{port: 80}]}}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Degraded
    because: "NameTaken: Service etcd"
    has: {status: {readyReplicas: 3}}
  - expect: quiet
    for: 2m
  - expect: history
    of: [update service/etcd, delete service/etcd]
    equals: []
  - delete: service/etcd
  - expect: rsm/etcd
    is: Ready
