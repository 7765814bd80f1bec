description: >
  5 to 2 with pods 2 and 3 down. Removing the healthy pod 4 first would cost the quorum, so the dead go before it.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-2
  - inject: hang
    into: pod/etcd-3
  - wait: 30s
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1], learners: []}
  - expect: history
    of: [create job/*]
    equals: [create job/etcd-2-3-member-leave, create job/etcd-2-4-member-leave, create job/etcd-2-2-member-leave]
