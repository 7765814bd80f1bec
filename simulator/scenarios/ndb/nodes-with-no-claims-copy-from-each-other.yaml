description: Each restart empties an emptyDir, so the rows last only because the partner runs.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {pvcSpec: null}}}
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
