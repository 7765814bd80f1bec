description: A pod stays terminating on a node that is Ready. Once it is past its grace period, the pause goes on.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {patch: pod/db-pxc-2, with: {metadata: {finalizers: [example.com/hold]}}}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused, has: {status: {galera: {members: 3}}}, within: 15m}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1s}
