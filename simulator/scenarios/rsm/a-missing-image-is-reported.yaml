description: >
  A new group's image cannot be pulled.
steps:
  - {inject: missing-image, into: "quorate.invalid/etcd:3.5"}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Degraded, because: "ImagePullFailed: etcd-0, etcd-1, etcd-2: image quorate.invalid/etcd:3.5", within: 30s}
  - {expect: rsm/etcd, is: not Available, within: 0s}
  - {expect: events, where: {reason: ImagePullFailed}, count: 1, for: 2m}
  - heal: missing-image
  - {expect: rsm/etcd, is: Ready, within: 10m}
