description: Both nodes are down when their pods become outdated. They come back on their own files before they are replaced.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {annotations: {quorate.dev/ephemeral-storage: "true"}}, spec: {dataNode: {pvcSpec: null}}}
  - expect: ndb/db
    is: UpToDate
  - inject: operator-down
  - inject: crash
    into: pods
    labels: {mysql.oracle.com/node-type: ndbmtd}
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - inject: unschedulable
    into: pod/db-mysqld-0
  - delete: pod/db-mysqld-0
  - wait: 3s
  - heal: operator-down
  - expect: statefulset/db-ndbmtd
    has: {metadata: {generation: 2}}
  - heal: unschedulable
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {restarts: {db-ndbmtd-0: 2, db-ndbmtd-1: 2}, outages: 1, hasLostRows: false}
