description: Two new members join the two that are left.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - addNode: node-4
  - addNode: node-5
  - {inject: node-failure, into: pod/db-pxc-1}
  - {expect: pxc/db, is: Degraded, because: NodeNotReady}
  - {expect: pxc/db, is: not Redundant}
  - {patch: pxc/db, with: {spec: {pxc: {size: 5}}}}
  - {expect: pxc/db, is: Redundant, has: {status: {serving: 4/5}}, within: 1m}
  - heal: node-failure
  - {expect: pxc/db, is: Ready}
