description: With redundancyLevel 1 there is one management node, the spec is fixed, and a new key is a SyncError.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: old}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {redundancyLevel: 1, tdeSecretName: key, mysqlNode: null}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb/db
    has: {status: {readyManagementNodes: "Ready:1/1", readyMySQLServers: "Ready:1/1"}}
  - expect: ndb-engine/db
    has: {groups: [[2], [3]]}
  - patch: ndb/db
    with: {spec: {freeAPISlots: 3}}
    refused: cannot be changed when redundancyLevel is 1
  - patch: ndb/db
    with: {metadata: {labels: {team: shop}}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: new}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *with redundancyLevel 1 the password cannot change"
  - expect: ndb-engine/db
    has: {started: [db-ndbmtd-0, db-ndbmtd-1]}
    for: 40s
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: old}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
