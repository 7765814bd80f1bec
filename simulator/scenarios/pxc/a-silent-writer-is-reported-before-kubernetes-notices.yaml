description: Status follows Galera to the next writer, and later names the node.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - wait: 1m
  - {inject: partition, into: pod/db-pxc-0}
  - {expect: pxc/db, is: initializing, because: db-pxc-0, has: {status: {writer: db-pxc-2, serving: 2/3}}, within: 10s}
  - {expect: pxc/db, is: Degraded, because: "db-pxc-0: node node-? is not Ready"}
  - {expect: pxc/db, is: Available}
  - {expect: events, where: {type: Warning, reason: NodeNotReady}, count: 1}
  - {expect: quiet, for: 2m}
  - heal: partition
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
