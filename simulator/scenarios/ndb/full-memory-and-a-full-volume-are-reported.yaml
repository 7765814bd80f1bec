description: Each gives one Warning, and the figures, which keep moving, cause no status writes.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {inject: full-memory, into: pod/db-ndbmtd-0}
  - {expect: ndb/db, is: Degraded, because: "MemoryNearlyFull: db-ndbmtd-0: DataMemory has reached 90%", within: 30s}
  - {inject: full-volume, into: pod/db-mysqld-0}
  - {expect: ndb/db, is: Degraded, because: "db-mysqld-0: the data volume has reached 90%", within: 30s}
  - {expect: quiet, for: 5m}
  - {expect: ndb/db, is: UpToDate, within: 0s}
  - {expect: ndb/db, is: Available, within: 0s}
  - {expect: events, where: {type: Warning, reason: MemoryNearlyFull, involvedObject: {kind: NdbCluster}}, count: 1}
  - {expect: events, where: {type: Warning, reason: VolumeNearlyFull, involvedObject: {kind: NdbCluster}}, count: 1}
  - heal: full-memory
  - heal: full-volume
  - {expect: ndb/db, is: Ready, within: 30s}
