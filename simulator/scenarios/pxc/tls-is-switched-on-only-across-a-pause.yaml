description: Nodes with and without TLS cannot talk, so the switch waits until all of them are down.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {allowUnsafeConfigurations: false, tls: {enabled: false}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {tls: {enabled: true}}}
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], tls: false}
    for: 15s
  - patch: pxc/db
    with: {spec: {pause: true}}
  - expect: pxc/db
    is: paused
  - patch: pxc/db
    with: {spec: {pause: false}}
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], tls: true, hasLostWrites: false}
