description: A command that hangs is ended by its Job's deadline, and reported.
flags: {rsm: [--action-deadline-seconds=90]}
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: slow-action
    into: member-join
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: rsm/etcd
    is: Degraded
    because: JobFailed
    within: 2m
