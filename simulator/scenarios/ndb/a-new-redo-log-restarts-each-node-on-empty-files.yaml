description: Another redo log needs an initial restart, which goes one node of each group at a time. It must fit the PVCs.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {NoOfFragmentLogFiles: 4000}}}}}
  - {expect: ndb/db, is: Degraded, has: {status: {conditions: [{message: "*expand the PVCs first"}]}}}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {NoOfFragmentLogFiles: 5}}}}}
  - {expect: ndb/db, is: UpToDate, within: 10m}
  - {expect: ndb-engine/db, has: {initialStarts: [db-ndbmtd-0, db-ndbmtd-1], outages: 0, hasLostRows: false}}
