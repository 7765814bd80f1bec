description: The leader crashes, and once it is back the group takes a rolling update.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: crash
    into: pod/etcd-0
  - expect: service/etcd
    routesTo: [etcd-1]
    within: 10s
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5-patched"}]
  - expect: rsm/etcd
    is: Ready
  - expect: pods
    labels: {app: etcd}
    count: 3
    has: {spec: {containers: [{image: "quorate.invalid/etcd:3.5-patched"}]}}
