description: A node with many rows takes long to start. The status gives its phase, and nothing restarts it.
steps:
  - {inject: slow-start, into: pod/db-ndbmtd-0}
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, has: {status: {conditions: [{message: "*which NDB is starting (phase 4)"}]}}}
  - wait: 30m
  - {expect: ndb/db, has: {status: {conditions: [{message: "*is left to finish (phase 4)"}]}}}
  - {expect: pod/db-ndbmtd-0, has: {spec: {containers: [{startupProbe: {failureThreshold: 2147483647}}]}}}
  - heal: slow-start
  - {expect: ndb/db, is: UpToDate}
  - {expect: ndb-engine/db, has: {restarts: {db-ndbmtd-0: 0}}}
