description: One node applies nothing, so no write commits, although every pod stays Ready.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - wait: 1m
  - {inject: hanging-writes, into: pod/db-pxc-1}
  - {expect: pxc/db, is: not Available, because: WritesHang, has: {status: {state: error}}, within: 30s}
  - {expect: events, where: {type: Warning, reason: WritesHang}, count: 1}
  - {expect: quiet, for: 1m}
  - heal: hanging-writes
  - {expect: pxc/db, is: Ready}
