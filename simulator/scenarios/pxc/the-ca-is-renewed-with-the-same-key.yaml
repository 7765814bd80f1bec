description: Years on, the authority is renewed too. It keeps its key, so restarted nodes can join those that still have the old one.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {allowUnsafeConfigurations: false, unsafeFlags: {pxcSize: true}, pxc: {size: 2}}}
  - expect: pxc/db
    is: ready
  - inject: clock-ahead
    into: 3400d
  - expect: history
    of: [update secret/db-ca-cert, delete pod/*]
    equals: [update secret/db-ca-cert, delete pod/db-pxc-1, delete pod/db-pxc-0]
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1], tls: true, outages: 0}
