description: >
  While paused nothing is updated and the status stands still, but the Service follows the leader, and deletion works.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {paused: true, replicas: 5}}
  - delete: configmap/etcd-rsm-env
  - inject: election
    into: pod/etcd-1
  - expect: service/etcd
    routesTo: [etcd-1]
  - wait: 5s
  - expect: rsm/etcd
    has: {status: {observedGeneration: 1, replicas: 3, membersStatus: [{podName: etcd-0, role: {isLeader: true}}]}}
    for: 2m
  - expect: configmaps
    count: 0
  - delete: rsm/etcd
  - expect: rsm/etcd
    is: gone
