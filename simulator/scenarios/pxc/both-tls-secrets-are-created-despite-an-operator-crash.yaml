description: The operator dies after every write, so also between the two TLS Secrets. Both exist in the end.
steps:
  - inject: operator-crash-loop
  - apply: ../../manifests/pxc.yaml
    with: {spec: {allowUnsafeConfigurations: false, unsafeFlags: {pxcSize: true}, pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - expect: secrets
    where: {metadata: {name: db-ssl*}, data: {ca.crt: "?*", tls.crt: "?*", tls.key: "?*"}}
    count: 2
  - expect: galera/db
    has: {tls: true}
