description: The drained member stays Pending, so Galera runs on two nodes of three.
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Redundant}
  - {expect: pxc/db, is: Ready}
  - drain: pod/db-pxc-1
  - {expect: pxc/db, is: not Redundant, because: "MembersDown: *db-pxc-1", within: 30s}
  - {expect: pxc/db, is: Degraded, because: "Unschedulable: db-pxc-1", within: 0s}
  - heal: cordon
  - {expect: pxc/db, is: Redundant}
