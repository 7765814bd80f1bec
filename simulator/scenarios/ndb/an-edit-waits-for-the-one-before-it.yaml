description: A roll is finished with the spec that began it. Of the edits meanwhile only the last is applied, and labels are free.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: slow-start
    into: pod/db-ndbmtd-0
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 100M}}}}
  - expect: ndb-engine/db
    has: {starting: [db-ndbmtd-0]}
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 200M}}}}
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 300M}}}}
  - patch: ndb/db
    with: {metadata: {labels: {team: shop}}}
  - expect: configmap/db-config
    has: {data: {ndb.generation: "2"}}
    for: 20s
  - heal: slow-start
  - expect: ndb-engine/db
    has: {nodes: {db-ndbmtd-1: {version: 2, config: {DataMemory: 100M}}}}
  - expect: ndb/db
    is: UpToDate
    has: {status: {processedGeneration: 4}}
  - expect: ndb-engine/db
    has: {nodes: {db-ndbmtd-1: {version: 3, config: {DataMemory: 300M}}}, restarts: {db-ndbmtd-1: 2}}
