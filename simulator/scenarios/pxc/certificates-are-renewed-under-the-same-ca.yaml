description: Late in their year the certificates are signed anew, and the nodes restart one by one to load them.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {allowUnsafeConfigurations: false, unsafeFlags: {pxcSize: true}, pxc: {size: 2}}}
  - expect: pxc/db
    is: ready
  - inject: clock-ahead
    into: 300d
  - expect: history
    of: [update secret/db-ssl*, update secret/db-ca-cert, delete pod/*]
    equals: [update secret/db-ssl*, update secret/db-ssl*, delete pod/db-pxc-1, delete pod/db-pxc-0]
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1], tls: true, outages: 0}
