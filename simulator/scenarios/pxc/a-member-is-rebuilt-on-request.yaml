description: The writer gives up its volume and copies the data, and no write fails.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-0}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: history, of: [delete pvc/*], equals: [delete pvc/datadir-db-pxc-0]}
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], outages: 0}}
