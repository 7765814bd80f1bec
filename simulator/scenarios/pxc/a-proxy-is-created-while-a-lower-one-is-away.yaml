description: Kubernetes would not recreate the second proxy while the first is not ready, and no client could connect.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-failure, into: pod/db-haproxy-0}
  - {expect: pxc/db, is: Degraded, because: NodeNotReady}
  - delete: pod/db-haproxy-1
  - {expect: history, of: [create pod/db-haproxy-1], equals: [create pod/db-haproxy-1, create pod/db-haproxy-1]}
  - {expect: service/db-haproxy, routesTo: [db-haproxy-1], within: 1m}
  - say: An update does not stop the only proxy that serves.
  - {patch: pxc/db, with: {spec: {haproxy: {annotations: {restarted: once}}}}}
  - {expect: history, of: [delete pod/db-haproxy-*], equals: [], for: 1m}
  - heal: node-failure
  - {expect: pxc/db, is: Ready}
  - {expect: quiet, for: 1m}
