description: The volume outlives its node, so the member waits for another node in the zone.
flags: {pxc: [--replace-after-seconds, "20"]}
steps:
  - inject: zonal-volumes
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {inject: node-loss, into: node/node-2}
  - {expect: history, of: [delete pvc/*], equals: [], for: 5m}
  - {expect: pxc/db, is: Degraded, because: Unschedulable, has: {status: {replacement: null}}}
  - {addNode: node-4, zone: zone-2}
  - {expect: pxc/db, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1s}
