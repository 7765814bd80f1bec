description: Caches that lack the operator's own writes neither repeat a Job nor delete a pod too many.
steps:
  - inject: slow-watches
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-join
      - create job/etcd-2-3-log-sync
      - create job/etcd-2-3-promote
      - create job/etcd-3-3-member-leave
      - delete pod/etcd-3
      - delete pod/etcd-1
      - delete pod/etcd-2
      - create job/etcd-4-0-switchover
      - delete pod/etcd-0
  - expect: quiet
    for: 2m
