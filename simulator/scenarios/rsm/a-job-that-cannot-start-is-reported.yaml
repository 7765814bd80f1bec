description: >
  An action's image cannot be pulled, and then a quota refuses its pod. Each is named long before the Job's deadline.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: {memberLeaveAction: {image: "tools:missing"}}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: missing-image, into: "tools:missing"}
  - {patch: rsm/etcd, with: {spec: {replicas: 2}}}
  - {expect: rsm/etcd, is: Degraded, because: "JobNotStarted: *image tools:missing could not be pulled", within: 30s}
  - {expect: events, where: {reason: JobNotStarted}, count: 1, for: 1m}
  - heal: missing-image
  - {expect: rsm/etcd, is: Ready, within: 10m}
  - {inject: exhausted-quota, into: pods}
  - {patch: rsm/etcd, with: {spec: {replicas: 1}}}
  - {expect: rsm/etcd, is: Degraded, because: "JobNotStarted: *its pod was refused*quota", within: 30s}
  - {expect: events, where: {reason: JobNotStarted}, count: 2, for: 1m}
  - heal: exhausted-quota
  - {expect: rsm/etcd, is: Ready, within: 10m}
