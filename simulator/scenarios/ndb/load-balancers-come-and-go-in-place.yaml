description: The type of two Services follows the spec. No Service is made again, and no pod restarts.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {managementNode: {enableLoadBalancer: true}, mysqlNode: {enableLoadBalancer: true}}}
  - expect: ndb/db
    is: UpToDate
  - expect: services
    where: {spec: {type: LoadBalancer}}
    count: 2
    has: {metadata: {labels: {mysql.oracle.com/resource-type: m*d-service}}}
  - patch: ndb/db
    with: {spec: {managementNode: null, mysqlNode: {enableLoadBalancer: false}}}
  - expect: ndb/db
    is: UpToDate
  - expect: services
    has: {spec: {type: ClusterIP, ports: [{nodePort: null}]}}
  - expect: history
    of: [delete pod/*, delete service/*]
    equals: []
