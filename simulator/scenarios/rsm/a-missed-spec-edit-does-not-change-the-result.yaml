description: The operator never sees an intermediate spec. The end state is right.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: operator-down
  - patch: rsm/etcd
    with: {spec: {replicas: 1, service: {metadata: {labels: {passing: "yes"}}}}}
  - patch: rsm/etcd
    with: {spec: {replicas: 4, service: {metadata: null}}}
  - heal: operator-down
  - expect: rsm/etcd
    is: Ready
  - expect: service/etcd
    has: {metadata: {labels: {passing: null}}}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-3-3-member-join
      - create job/etcd-3-3-log-sync
      - create job/etcd-3-3-promote
