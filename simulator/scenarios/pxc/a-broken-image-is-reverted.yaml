description: A SmartUpdate to an image that cannot run stops at its first pod. Reverting the spec mends that pod.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - inject: broken-image
    into: mariadb:broken
  - patch: pxc/db
    with: {spec: {pxc: {image: "mariadb:broken"}}}
  - expect: pod/db-pxc-2
    has: {status: {containerStatuses: [{restartCount: 1}]}}
  - patch: pxc/db
    with: {spec: {pxc: {image: "quorate.invalid/mariadb-galera:11.8"}}}
  - expect: pxc/db
    is: ready
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-pxc-2, delete pod/db-pxc-2]
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], outages: 0}
