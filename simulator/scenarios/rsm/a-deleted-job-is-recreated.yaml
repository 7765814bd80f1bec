description: A running Job is deleted. It is made again, and no step is skipped.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: slow-action
    into: log-sync
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: job/etcd-2-3-log-sync
  - delete: job/etcd-2-3-log-sync
  - heal: slow-action
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-join
      - create job/etcd-2-3-log-sync
      - create job/etcd-2-3-log-sync
      - create job/etcd-2-3-promote
