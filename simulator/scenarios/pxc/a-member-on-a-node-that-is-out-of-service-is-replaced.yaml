description: By default the replacement waits five minutes. The node later returns, and harms nothing.
steps:
  - inject: local-volumes
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-failure, into: pod/db-pxc-1}
  - {inject: out-of-service, into: pod/db-pxc-1}
  - {expect: pxc/db, is: Degraded, because: VolumeLost}
  - {expect: history, of: [delete pvc/*], equals: [], for: 290s}
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: pxc/db, is: Ready}
  - heal: node-failure
  - heal: out-of-service
  - {expect: pxc/db, is: Ready, for: 2m}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
