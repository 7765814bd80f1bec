description: Any ready server will do. The one that was away has the old password on its claim, and is told when it is back.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: old}}
  - apply: ../../manifests/ndb.yaml
    with:
      spec: {mysqlNode: {nodeCount: 2, rootPasswordSecretName: root, pvcSpec: {resources: {requests: {storage: 1Gi}}}}}
  - expect: ndb/db
    is: UpToDate
  - inject: unschedulable
    into: pod/db-mysqld-0
  - delete: pod/db-mysqld-0
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *db-mysqld-0"
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: new}}
  - expect: ndb-engine/db
    has: {accounts: {root@%: new}, connected: [db-mysqld-1]}
  - heal: unschedulable
  - expect: ndb-engine/db
    has: {nodes: {db-mysqld-0: {root: new}}, initialisations: {db-mysqld-0: 1}}
  - expect: ndb/db
    is: UpToDate
