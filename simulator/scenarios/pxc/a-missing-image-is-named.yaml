description: The image cannot be pulled. The status says so within 30 s, with one Warning.
steps:
  - {inject: missing-image, into: "galera:missing"}
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {image: "galera:missing"}}}
  - {expect: pxc/db, is: Degraded, because: "ImagePullFailed: db-pxc-0*image galera:missing cannot be pulled", within: 30s}
  - {expect: events, where: {type: Warning, reason: ImagePullFailed}, count: 1, for: 2m}
