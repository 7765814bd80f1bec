description: The three types of node start in order, the status tells of them, and a settled cluster costs no writes.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: not UpToDate
    because: InitialSystemRestart
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [create pod/*]
    equals:
      - create pod/db-mgmd-0
      - create pod/db-mgmd-1
      - create pod/db-ndbmtd-0
      - create pod/db-ndbmtd-1
      - create pod/db-mysqld-0
  - expect: ndb/db
    is: Available
    has:
      spec: {mysqlNode: {maxNodeCount: null}}
      status:
        processedGeneration: 1
        readyManagementNodes: "Ready:2/2"
        readyDataNodes: "Ready:2/2"
        readyMySQLServers: "Ready:1/1"
        generatedRootPasswordSecretName: db-mysqld-root-password
  - expect: ndb-engine/db
    has: {groups: [[3, 4]], connected: [db-mysqld-0], accounts: {root@%: "?*", ndb-operator-user@%: "?*"}}
  - expect: services
    labels: {mysql.oracle.com/v1: db}
    count: 6
  - expect: secrets
    count: 3
    has: {metadata: {ownerReferences: null}}
  - expect: poddisruptionbudgets
    count: 3
    has: {spec: {maxUnavailable: 1}}
  - expect: networkpolicy/db-nodes
  - expect: serviceaccount/db-sa
  - expect: events
    where: {reason: SyncSuccess, type: Normal}
  - expect: quiet
    for: 10m
