description: HAProxy is disabled and enabled again while the operator's view lags. The new StatefulSet stays.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, updateStrategy: RollingUpdate, pxc: {size: 1}, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - inject: slow-watches
  - patch: pxc/db
    with: {spec: {haproxy: {enabled: false}}}
  - expect: statefulset/db-haproxy
    is: gone
  - patch: pxc/db
    with: {spec: {haproxy: {enabled: true}}}
  - expect: pxc/db
    is: ready
  - heal: slow-watches
  - expect: history
    of: [create statefulset/db-haproxy, delete statefulset/*]
    equals: [create statefulset/db-haproxy, delete statefulset/db-haproxy, create statefulset/db-haproxy]
    for: 15s
  - expect: service/db-haproxy
    routesTo: [db-haproxy-0]
