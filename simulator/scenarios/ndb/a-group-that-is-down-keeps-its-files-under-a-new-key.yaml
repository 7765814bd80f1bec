description: With no partner to copy from the nodes wait and say why. The old password brings them back with every row.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: old}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {tdeSecretName: key}}
  - expect: ndb/db
    is: UpToDate
  - inject: operator-down
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: new}}
  - inject: crash
    into: pods
    labels: {mysql.oracle.com/node-type: ndbmtd}
  - heal: operator-down
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *password"
  - expect: ndb-engine/db
    has: {started: [], initialStarts: []}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: old}}
  - expect: ndb-engine/db
    has: {started: [db-ndbmtd-0, db-ndbmtd-1], initialStarts: [], hasLostRows: false}
    within: 10m
  # New pods, since how often the old ones have failed depends on when the operator saw what.
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: ndb/db
    is: UpToDate
