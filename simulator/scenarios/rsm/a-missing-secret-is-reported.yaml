description: >
  A new group's containers need a Secret that does not exist.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {credential: {generatePassword: false}}}
  - {expect: rsm/etcd, is: Degraded, because: "ContainerNotStarted: *etcd-password", within: 30s}
  - {expect: events, where: {reason: ContainerNotStarted}, count: 1, for: 1m}
