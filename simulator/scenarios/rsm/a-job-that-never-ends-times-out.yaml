description: A command that hangs is ended by its Job's deadline, and reported with the end of its log.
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
    because: "JobFailed: *it ran out of time, and its command exited with *the engine has not agreed"
    within: 2m
