description: A node is declared out of service, although it is cut only from the control plane.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: local-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - addNode: node-4
  - {inject: partition, into: pod/db-pxc-1, from: [control-plane]}
  - {inject: out-of-service, into: pod/db-pxc-1}
  - {expect: pxc/db, is: Degraded, because: "ReplacementBlocked*none of the pods"}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1m}
  - heal: partition
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: pxc/db, is: Ready}
