description: Children that are deleted by hand go at once and come back. Those that the spec drops are pruned.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {alternativeServices: [{metadata: {name: etcd-all}, spec: {selector: {app: etcd}, ports: [{port: 2379}]}}]}}
  - expect: rsm/etcd
    is: Ready
  - delete: services
  - delete: configmap/etcd-rsm-env
  - delete: statefulset/etcd
    cascade: orphan
  - expect: service/etcd-all
    routesTo: [etcd-0, etcd-1, etcd-2]
  - expect: configmap/etcd-rsm-env
  - expect: statefulset/etcd
    has: {metadata: {deletionTimestamp: null}, status: {readyReplicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
  - patch: rsm/etcd
    with: {spec: {service: null, alternativeServices: null}}
  - expect: services
    count: 1
    has: {metadata: {name: etcd-headless}}
