description: >
  A leave waits while a member that stays is down, and says for whom. Services and the template are still updated, and
  a template fix gets the group going.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-1
  - wait: 30s
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Degraded
    because: "MembersMissing: waiting for etcd-1"
    for: 1m
  - expect: events
    where: {reason: MembersMissing}
    count: 1
  - patch: rsm/etcd
    with: {spec: {service: {metadata: {labels: {tier: gold}}}}}
  - expect: service/etcd
    has: {metadata: {labels: {tier: gold}}}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []

  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
      - create job/etcd-4-2-member-leave
      - delete pod/etcd-2
      - create job/etcd-4-0-switchover
      - delete pod/etcd-0
