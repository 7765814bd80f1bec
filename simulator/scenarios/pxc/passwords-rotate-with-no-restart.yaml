description: >
  Each old password stays valid until every pod has the new one. A quote in a password is only text, and no Secret keeps a
  history.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, pxc: {size: 1}, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: secret/db-secrets
    with: {stringData: {monitor: new-monitor, root: "it's; --"}}
  - expect: galera/db
    has: {passwords: {monitor: [new-monitor], root: ["it's; --"]}, outages: 0}
  - expect: secret/internal-db
    has: {data: {monitor: bmV3LW1vbml0b3I=}}
  - expect: history
    of: [delete pod/*, create secret/*init*]
    equals: []
