description: >
  With no roles and no probe an RSM is a StatefulSet, and a member update strategy still gets through all its pods.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roles: null, roleProbe: null}}
  - expect: rsm/etcd
    is: Ready
  - expect: service/etcd
    routesTo: [etcd-0, etcd-1, etcd-2]
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-0
      - delete pod/etcd-1
      - delete pod/etcd-2
      - delete pod/etcd-2
