description: Roles and a probe are added to a running group. Its pods have no role yet, and are not taken for dead.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roles: null, roleProbe: null}}
  - expect: rsm/etcd
    is: Ready
  - wait: 1m
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: pod/etcd-0
    has: {spec: {containers: [{name: kb-role-probe}]}}
  - wait: 5s
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-0
