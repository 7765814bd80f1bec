description: The node is silent for an hour, and then returns with the volume. A rebuild is refused meanwhile.
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - addNode: node-4
  - {inject: node-failure, into: pod/db-pxc-1}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1h}
  - {expect: pxc/db, is: Degraded, because: out-of-service, has: {status: {replacement: null}}}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-1}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Refused, message: "*may still run*"}}}}
  - heal: node-failure
  - {expect: pxc/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1s}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
