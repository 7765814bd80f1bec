description: Without a pvcSpec the data nodes and the servers get claims of the default class, whose size then stays.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {pvcSpec: null}}}
  - {expect: ndb/db, is: UpToDate}
  - expect: persistentvolumeclaims
    count: 3
    has: {spec: {storageClassName: null}}
    within: 10s
  - {expect: ndb/db, is: Durable}
  - delete: pods
  - {expect: ndb-engine/db, has: {outages: 1}}
  - expect: ndb-engine/db
    has: {connected: [db-mysqld-0], hasLostRows: false, initialisations: {db-mysqld-0: 1}}
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 2G}}}}
  - {expect: ndb/db, is: UpToDate}
  - expect: statefulset/db-ndbmtd
    has: {spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 3Gi}}}}]}}
  - {expect: ndb/db, is: not Durable, because: SmallClaims}
