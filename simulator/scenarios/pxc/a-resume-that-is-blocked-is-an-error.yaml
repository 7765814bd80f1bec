description: A member does not come back after a pause. The database stays down, so the state must not be `initializing`.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 2}}}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused}
  - {inject: unschedulable, into: pod/db-pxc-1}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: pxc/db, is: error, because: recovery waits for db-pxc-1}
  - heal: unschedulable
  - {expect: pxc/db, is: ready}
