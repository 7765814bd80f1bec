description: The annotation is put on a healthy cluster. It is taken off with a Warning, and nothing bootstraps.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {metadata: {annotations: {percona.com/force-bootstrap: db-pxc-0}}}
  - expect: pxc/db
    has: {metadata: {annotations: {percona.com/force-bootstrap: null}}}
  - expect: events
    where: {type: Warning, involvedObject: {kind: PerconaXtraDBCluster}}
  - expect: galera/db
    has: {bootstraps: [db-pxc-0], outages: 0}
