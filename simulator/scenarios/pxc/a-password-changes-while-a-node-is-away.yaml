description: The old password stops working at once. The member takes the new one when its node returns.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: partition, into: pod/db-haproxy-0}
  - {expect: pxc/db, is: Degraded, because: NodeNotReady}
  - {patch: secret/db-secrets, with: {stringData: {monitor: new-monitor, operator: new-operator}}}
  - {expect: galera/db, has: {passwords: {monitor: [new-monitor], operator: [new-operator]}}, within: 1m}
  - heal: partition
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
