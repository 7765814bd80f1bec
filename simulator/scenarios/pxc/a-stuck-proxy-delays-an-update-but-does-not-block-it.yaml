description: The nodes wait for the proxies' update, but only for two minutes if a proxy does not become ready.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, pxc: {size: 2}}}
  - {expect: pxc/db, is: ready}
  - {inject: broken-image, into: "haproxy:broken"}
  - {patch: pxc/db, with: {spec: {haproxy: {image: "haproxy:broken"}, pxc: {annotations: {restarted: once}}}}}
  - {expect: history, of: [delete pod/db-pxc-*], equals: [], for: 50s}
  - {expect: history, of: [delete pod/db-pxc-*], equals: [delete pod/db-pxc-1, delete pod/db-pxc-0]}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], outages: 0}}
