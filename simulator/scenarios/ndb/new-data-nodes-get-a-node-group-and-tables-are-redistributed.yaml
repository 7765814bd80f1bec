description: Every node learns of the new ones before they start. Then come the groups, and then the tables that can move.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 6}}}
  - expect: statefulset/db-ndbmtd
    has: {metadata: {annotations: {mysql.oracle.com/add-node-online-in-progress: "true"}}, spec: {replicas: 2}}
  - expect: ndb/db
    is: UpToDate
    has: {status: {readyDataNodes: "Ready:6/6"}}
  - expect: history
    of: [delete pod/*, create pod/db-ndbmtd-2]
    equals:
      - delete pod/db-mgmd-1
      - delete pod/db-mgmd-0
      - delete pod/db-ndbmtd-0
      - delete pod/db-ndbmtd-1
      - delete pod/db-mysqld-0
      - create pod/db-ndbmtd-2
  - expect: ndb-engine/db
    has:
      groups: [[3, 4], [5, 6], [7, 8]]
      tables: {mysql.ndb_apply_status: 6, shop.order-items: 6, shop.fixed: 2}
      outages: 0
  # An operator that dies between a table's two statements leaves out the second.
  - expect: ndb-engine/db
    has: {unoptimised: []}
    within: 0s
    fleeting: true
  - expect: events
    where: {reason: TablesNotSpread, message: "*shop.fixed"}
  - expect: statefulset/db-ndbmtd
    has: {metadata: {annotations: {mysql.oracle.com/add-node-online-in-progress: null}}}
  - expect: poddisruptionbudget/db-pdb-ndbmtd
    has: {spec: {maxUnavailable: 1, minAvailable: null}, status: {expectedPods: 6, disruptionsAllowed: 1}}
