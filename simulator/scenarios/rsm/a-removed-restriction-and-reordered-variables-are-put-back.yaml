description: >
  A `false` that is removed from the StatefulSet, and a new order of its variables, are drift like any other. Afterwards
  the operator writes nothing.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - {expect: rsm/etcd, is: Ready}
  - patch: statefulset/etcd
    with: [{op: remove, path: /spec/template/spec/containers/0/securityContext/allowPrivilegeEscalation}]
  - expect: statefulset/etcd
    has: {spec: {template: {spec: {containers: [{name: etcd, securityContext: {allowPrivilegeEscalation: false}}]}}}}
  - patch: statefulset/etcd
    with: [{op: move, from: /spec/template/spec/containers/1/env/0, path: /spec/template/spec/containers/1/env/-}]
  - expect: statefulset/etcd
    has:
      spec:
        template:
          spec:
            containers: [{name: kb-role-probe, env: [name: KB_RSM_USERNAME, name: KB_RSM_PASSWORD, name: KB_POD_NAME]}]
  - {expect: rsm/etcd, is: Ready}
  - {expect: quiet, for: 5m}
  - {expect: history, of: [delete pod/*], equals: []}
