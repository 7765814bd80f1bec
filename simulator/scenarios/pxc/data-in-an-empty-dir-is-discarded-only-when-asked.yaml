description: >
  With no claims, a pod that is replaced copies the data again. The last pod is neither updated nor paused until an
  annotation gives up the data, and then a resume is a first start.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 2, volumeSpec: {persistentVolumeClaim: null, emptyDir: {}}}}}}
  - {expect: pxc/db, is: ready}
  - delete: pod/db-pxc-0
  - {expect: galera/db, has: {joining: [db-pxc-0]}}
  - {expect: galera/db, has: {writer: db-pxc-0, outages: 0}}
  - {patch: pxc/db, with: {spec: {updateStrategy: RollingUpdate, pxc: {size: 1, annotations: {restarted: once}}}}}
  - {expect: pxc/db, is: error, because: it is not updated}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: error, because: the nodes are not stopped}
  - {expect: galera/db, has: {writer: db-pxc-0, outages: 0}, for: 30s}
  - {patch: pxc/db, with: {metadata: {annotations: {pxc.quorate.dev/discard-data: "true"}}}}
  - {expect: pxc/db, is: paused}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: pxc/db, is: ready}
  - {expect: galera/db, has: {bootstraps: [db-pxc-0, db-pxc-0], hasLostWrites: true}}
