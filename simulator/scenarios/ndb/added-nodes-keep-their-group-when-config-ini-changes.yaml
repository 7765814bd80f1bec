description: NodeGroup=65536 stays in config.ini, and so restarts nothing, until the file changes for another reason.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {mysqlNode: {enableLoadBalancer: true}}}
  - expect: ndb/db
    is: UpToDate
  - expect: configmap/db-config
    has: {data: {config.ini: "*ConfigGenerationNumber=2*NodeGroup=65536*"}}
  - patch: ndb/db
    with: {spec: {freeAPISlots: 3}}
  - expect: ndb/db
    is: UpToDate
  - expect: configmaps
    where: {data: {config.ini: "*NodeGroup*"}}
    count: 0
  - expect: ndb-engine/db
    has: {groups: [[3, 4], [5, 6]], restarts: {db-ndbmtd-0: 2, db-ndbmtd-3: 1}, outages: 0}
