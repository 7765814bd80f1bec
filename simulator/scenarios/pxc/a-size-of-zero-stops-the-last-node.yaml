description: An unsafe size of 0 stops every node, and the data is there when the size comes back.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {size: 0}}}
  - expect: pods
    is: gone
  - patch: pxc/db
    with: {spec: {pxc: {size: 1}}}
  - expect: galera/db
    has: {primary: [db-pxc-0], hasLostWrites: false}
  - expect: pxc/db
    is: ready
