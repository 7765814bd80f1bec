description: After the roll no pod would discard its files, so the whole group can restart and keep its rows.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: old}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {tdeSecretName: key}}
  - expect: ndb/db
    is: UpToDate
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: new}}
  - expect: ndb-engine/db
    has: {nodes: {db-ndbmtd-0: {key: new}, db-ndbmtd-1: {key: new}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-1]
  - inject: crash
    into: pods
    labels: {mysql.oracle.com/node-type: ndbmtd}
  - expect: ndb-engine/db
    has:
      outages: 1
      started: [db-ndbmtd-0, db-ndbmtd-1]
      initialStarts: [db-ndbmtd-0, db-ndbmtd-1]
      hasLostRows: false
  - expect: ndb/db
    is: UpToDate
