description: Each restart empties an emptyDir, so the rows last only because the partner runs.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {annotations: {quorate.dev/ephemeral-storage: "true"}}, spec: {dataNode: {pvcSpec: null}}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {restarts: {db-ndbmtd-0: 1, db-ndbmtd-1: 1}, outages: 0, hasLostRows: false}
  - expect: persistentvolumeclaims
    count: 0
  - {expect: ndb/db, is: not Durable, because: EphemeralStorage}
  - say: A StatefulSet cannot get a claim template, so it stays as it is without the annotation.
  - patch: ndb/db
    with: {metadata: {annotations: {quorate.dev/ephemeral-storage: null}}}
  - {expect: events, where: {type: Warning, reason: EmptyDir, message: "*delete StatefulSet db-mysqld*"}, count: 1}
  - delete: statefulset/db-ndbmtd
    cascade: orphan
  - expect: statefulset/db-ndbmtd
    has: {metadata: {deletionTimestamp: null}, spec: {volumeClaimTemplates: null}}
  - say: The servers get claims by the step that the status gives.
  - delete: statefulset/db-mysqld
  - expect: persistentvolumeclaims
    count: 1
  - {expect: ndb/db, is: UpToDate}
  - expect: ndb-engine/db
    has: {connected: [db-mysqld-0], restarts: {db-ndbmtd-0: 1, db-ndbmtd-1: 1}, hasLostRows: false}
