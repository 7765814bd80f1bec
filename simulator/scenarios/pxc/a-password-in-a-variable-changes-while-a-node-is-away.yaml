description: No node can restart, so PMM keeps the old password until the node returns. That password stops working all the same.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-secrets}, stringData: {monitor: first, pmmserverkey: key}}
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pmm: {enabled: true, image: "pmm-client:2", serverHost: pmm}}}
  - {expect: pxc/db, is: ready}
  - {inject: node-failure, into: pod/db-pxc-1}
  - {expect: pxc/db, is: Degraded, because: NodeNotReady}
  - {patch: secret/db-secrets, with: {stringData: {monitor: second}}}
  - {expect: galera/db, has: {passwords: {monitor: [second]}}, within: 2m}
  - heal: node-failure
  - {expect: pxc/db, is: Ready, within: 10m}
