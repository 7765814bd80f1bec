description: >
  A follower's node dies, and Kubernetes shows its pod Ready for 40 s more. No other member is taken down meanwhile.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - wait: 5s
  - inject: node-failure
    into: pod/etcd-2
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Progressing
    because: "not healthy: etcd-2"
    for: 30s
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
  - heal: node-failure
  - expect: rsm/etcd
    is: Ready
