description: A child of this RSM that another operator wrote stops everything, and a condition says so.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: operator-down
  - patch: configmap/etcd-rsm-env
    with:
      - {op: remove, path: /metadata/annotations}
      - {op: replace, path: /metadata/managedFields, value: [{}]}
  - heal: operator-down
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Degraded
    because: MadeByAnotherOperator
    has: {status: {replicas: 3}}
  - expect: quiet
    for: 2m
