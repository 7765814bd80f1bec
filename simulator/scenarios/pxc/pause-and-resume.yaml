description: A pause stops node 0 last. Resuming needs no person, even with autoRecovery off.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pause: true, pxc: {autoRecovery: false}}}
  - expect: pxc/db
    is: paused
  - expect: pods
    is: gone
  - expect: history
    of: [delete pod/db-pxc-*, delete pvc/*, delete secret/*, delete service/*]
    equals: [delete pod/db-pxc-2, delete pod/db-pxc-1, delete pod/db-pxc-0]
  - patch: pxc/db
    with: {spec: {pause: false}}
  - expect: pxc/db
    is: ready
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-0], hasLostWrites: false}
