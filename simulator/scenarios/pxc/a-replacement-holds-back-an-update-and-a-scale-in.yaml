description: No second node is stopped until the rebuilt one has copied the data.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {updateStrategy: RollingUpdate}}}
  - {expect: pxc/db, is: Ready}
  - {inject: slow-action, into: state-transfer}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-0}}}}
  - {expect: galera/db, has: {joining: [db-pxc-0]}}
  - {patch: pxc/db, with: {spec: {pxc: {size: 2, annotations: {restarted: once}}}}}
  - {expect: pxc/db, is: Progressing, because: "scaling of pxc to 2 waits until db-pxc-0"}
  - {expect: history, of: [delete pod/db-pxc-1, delete pod/db-pxc-2], equals: [], for: 2m}
  - heal: slow-action
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], hasLostWrites: false}}
