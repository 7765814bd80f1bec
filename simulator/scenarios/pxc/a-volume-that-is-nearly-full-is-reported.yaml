description: Status names the pod once, and the cluster stays available.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - wait: 1m
  - {inject: full-volume, into: pod/db-pxc-1}
  - {expect: pxc/db, is: Degraded, because: "VolumeNearlyFull: db-pxc-1", within: 30s}
  - {expect: pxc/db, is: ready, because: data volume}
  - {expect: pxc/db, is: Available}
  - {expect: quiet, for: 2m}
  - {expect: events, where: {type: Warning, reason: VolumeNearlyFull}, count: 1}
  - heal: full-volume
  - {expect: pxc/db, is: Ready}
