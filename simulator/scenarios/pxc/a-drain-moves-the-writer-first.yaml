description: >
  The nodes of the writer and of a proxy are drained with no operator running, and no write fails. Afterwards status
  names the node that two members share.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - inject: operator-down
  - drain: pod/db-pxc-0
  - heal: cordon
  - {expect: galera/db, has: {writer: db-pxc-0, outages: 0}}
  - heal: operator-down
  - {expect: pxc/db, is: not Redundant, because: "SharedNode: the loss of node node-?"}
  - {expect: events, where: {type: Warning, reason: SharedNode}, count: 1}
  - drain: pod/db-haproxy-0
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {outages: 0}}
