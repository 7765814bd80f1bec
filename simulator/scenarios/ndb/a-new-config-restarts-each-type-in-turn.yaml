description: A new config.ini restarts the management nodes, then the data nodes one by one, then the servers.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 200M}}}}
  - expect: ndb/db
    is: not UpToDate
    because: SpecUpdateInProgress
    has: {status: {processedGeneration: 1}}
  - expect: ndb/db
    is: UpToDate
    has: {status: {processedGeneration: 2}}
  - expect: history
    of: [delete pod/*]
    equals:
      - delete pod/db-mgmd-1
      - delete pod/db-mgmd-0
      - delete pod/db-ndbmtd-0
      - delete pod/db-ndbmtd-1
      - delete pod/db-mysqld-0
  - expect: ndb-engine/db
    has:
      nodes: {db-mgmd-0: {version: 2}, db-ndbmtd-0: {version: 2}, db-ndbmtd-1: {config: {DataMemory: 200M}}}
      uncleanStops: []
      initialStarts: []
      outages: 0
