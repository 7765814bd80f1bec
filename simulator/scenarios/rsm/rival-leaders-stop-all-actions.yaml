description: Two pods keep claiming to lead. The RSM is Degraded, the labels do not flap, and no action starts.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: false-leader
    into: pod/etcd-2
  - expect: rsm/etcd
    is: Degraded
    because: "RivalLeaders: etcd-2, etcd-0"
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: quiet
    for: 2m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
  - heal: false-leader
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3], learners: []}
