description: Ready pods are not proof enough. With no status from the management nodes the restart waits.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - inject: unreachable-agents
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {tolerations: [{operator: Exists}]}}}}
  - expect: ndb-engine/db
    has: {started: [db-ndbmtd-0, db-ndbmtd-1]}
    for: 40s
  - heal: unreachable-agents
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-1]
