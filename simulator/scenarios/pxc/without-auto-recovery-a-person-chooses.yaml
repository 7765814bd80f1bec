description: With autoRecovery off, a full crash waits for the annotation, which is good once.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {autoRecovery: false}}}
  - expect: pxc/db
    is: ready
  - inject: crash
    into: pods
  - expect: galera/db
    has: {waiting: [db-pxc-0, db-pxc-1, db-pxc-2]}
    for: 20s
  - expect: pxc/db
    is: error
    because: force-bootstrap
  - patch: pxc/db
    with: {metadata: {annotations: {percona.com/force-bootstrap: db-pxc-1}}}
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-1], hasLostWrites: false}
  - expect: pxc/db
    is: ready
    has: {metadata: {annotations: {percona.com/force-bootstrap: null}}}
