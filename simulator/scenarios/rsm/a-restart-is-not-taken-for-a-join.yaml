description: A pod that is Ready but has no role starts no Job.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: [{op: remove, path: /spec/template/spec/containers/0/readinessProbe}]
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-2
  - expect: rsm/etcd
    is: not Ready
    because: MembersMissing
    has: {status: {readyReplicas: 3}}
    for: 2m
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
