description: The API server respells quantities and drops empty values. That is not taken for drift.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with:
      - {op: add, path: /spec/template/spec/containers/0/resources/limits, value: {cpu: "0.5", memory: 1024Mi}}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: EMPTY, value: ""}}
      - {op: add, path: /spec/template/spec/hostNetwork, value: false}
      - {op: add, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 1.5Gi}
  - expect: rsm/etcd
    is: Ready
  - expect: quiet
    for: 10m
