description: PMM holds monitor's password in a variable, so its pods are replaced before the old password is dropped.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-secrets}, stringData: {monitor: first, pmmserverkey: key}}
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 2}, pmm: {enabled: true, image: "pmm-client:2", serverHost: pmm}}}
  - expect: pxc/db
    is: ready
  - patch: secret/db-secrets
    with: {stringData: {monitor: second}}
  - expect: galera/db
    has: {passwords: {monitor: [second]}, outages: 0}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-pxc-1, delete pod/db-pxc-0]
