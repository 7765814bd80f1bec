description: A StatefulSet that has the database's name and is not ours stops everything, until it is deleted.
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db-pxc}
      spec:
        selector: {matchLabels: {app: stranger}}
        template: {metadata: {labels: {app: stranger}}, spec: {containers: [{name: stranger, image: stranger}]}}
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: error
    because: db-pxc
  - expect: statefulset/db-pxc
    has: {metadata: {generation: 1, ownerReferences: null}}
    for: 10s
  - delete: statefulset/db-pxc
  - expect: pxc/db
    is: ready
