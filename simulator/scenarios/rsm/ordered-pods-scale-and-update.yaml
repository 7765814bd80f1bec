description: The main flows also work under OrderedReady, where a pod is only made after the one before is Ready.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with:
      - {op: remove, path: /spec/podManagementPolicy}
      - {op: remove, path: /spec/template/spec/containers/0/readinessProbe}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
