description: Only the operator is cut from a node. Its pods go on serving, and status says what it cannot reach.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml, with: {spec: {haproxy: {size: 3}}}}
  - {expect: pxc/db, is: Ready}
  - wait: 20s
  - {inject: partition, into: pod/db-haproxy-1, from: [operator]}
  - {expect: service/db-haproxy, routesTo: [db-haproxy-0, db-haproxy-1, db-haproxy-2], for: 1m}
  - {expect: pxc/db, is: Degraded, because: NotAnswering, has: {status: {serving: 6/6, writer: db-pxc-0}}}
  - {expect: pxc/db, is: Available}
  - heal: partition
  - {expect: pxc/db, is: Ready}
