description: >
  A change that the StatefulSet cannot take is reported and passed over, while the rest of the spec applies.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with:
      - {op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 500Mi}
      - {op: replace, path: /spec/replicas, value: 4}
  - expect: rsm/etcd
    is: Degraded
    because: spec.volumeClaimTemplates cannot be changed
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3], learners: []}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 4}}
  - expect: rsm/etcd
    is: Ready
