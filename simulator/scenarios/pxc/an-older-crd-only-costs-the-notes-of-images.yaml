description: Under a CRD with no place for the notes of init images, a cluster still bootstraps.
steps:
  - patch: crd/perconaxtradbclusters.pxc.percona.com
    with: [{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/galera/properties/agentImages}]
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - {expect: pxc/db, is: ready, has: {status: {galera: {agentImages: null}}}, for: 5m}
  - delete: pxc/db
  - {expect: pods, count: 0}
