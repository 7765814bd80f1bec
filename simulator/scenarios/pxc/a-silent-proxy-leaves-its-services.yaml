description: The operator is idle when a proxy's node falls silent. The database nodes tell it.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - wait: 100s
  - {inject: partition, into: pod/db-haproxy-1}
  - {expect: service/db-haproxy, routesTo: [db-haproxy-0], within: 10s}
  - {expect: service/db-haproxy-replicas, routesTo: [db-haproxy-0], within: 1s, for: 1m}
  - heal: partition
  - {expect: service/db-haproxy, routesTo: [db-haproxy-0, db-haproxy-1]}
  - {expect: pxc/db, is: Ready}
