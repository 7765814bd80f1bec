description: No pod is stopped, and status names the node and the taint.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {updateStrategy: RollingUpdate}}}
  - {expect: pxc/db, is: Ready}
  - {inject: node-failure, into: pod/db-pxc-1}
  - {expect: pxc/db, is: Degraded, because: NodeNotReady}
  - {patch: pxc/db, with: {spec: {pxc: {annotations: {restarted: once}}}}}
  - {expect: pxc/db, is: Progressing, because: "waits for db-pxc-1 on node node-?*node.kubernetes.io/out-of-service"}
  - {expect: history, of: [delete pod/db-pxc-0, delete pod/db-pxc-2], equals: [], for: 20m}
  - {expect: pxc/db, is: Available, has: {status: {serving: 2/3}}}
  - heal: node-failure
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
