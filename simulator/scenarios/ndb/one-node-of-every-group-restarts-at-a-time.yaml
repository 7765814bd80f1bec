description: With two groups the first members restart together, and then the second ones.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {image: "ndb:next"}}
  - expect: pods
    where: {metadata: {name: db-ndbmtd-?, deletionTimestamp: "*"}}
    count: 2
    fleeting: true
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals:
      - delete pod/db-mgmd-1
      - delete pod/db-mgmd-0
      - delete pod/db-ndbmtd-0
      - delete pod/db-ndbmtd-2
      - delete pod/db-ndbmtd-1
      - delete pod/db-ndbmtd-3
      - delete pod/db-mysqld-0
  - expect: ndb-engine/db
    has: {groups: [[3, 4], [5, 6]], outages: 0}
  - expect: pods
    has: {spec: {containers: [{image: "ndb:next"}]}}
