description: A cluster of one keeps its volume, whether it is asked to rebuild or loses its node.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 1}}}}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-0}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Refused, message: "*only copy*"}}}}
  - {inject: node-loss, into: pod/db-pxc-0}
  - {expect: pxc/db, is: error, because: it is not replaced}
  - {expect: history, of: [delete pvc/*], equals: [], for: 5m}
  - heal: node-loss
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {hasLostWrites: false}}
