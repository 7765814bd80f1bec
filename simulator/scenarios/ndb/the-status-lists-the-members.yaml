description: Each pod has its role and its node, and the resource is Ready only for a spec that is in effect.
steps:
  - inject: operator-down
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {pvcSpec: null}}}
  - {expect: ndb/db, has: {status: {observedGeneration: -1}}}
  - heal: operator-down
  - {expect: ndb/db, is: Progressing, because: InitialSystemRestart}
  - expect: ndb/db
    is: Ready
    has:
      status:
        observedGeneration: 1
        serving: 5/5
        arbitrator: db-mgmd-0
        members:
          - {name: db-mgmd-0, role: arbitrator, state: Serving, node: node-1}
          - {name: db-mgmd-1, role: management, state: Serving, node: node-2}
          - {name: db-ndbmtd-0, role: data, state: Serving, node: node-3}
          - {name: db-ndbmtd-1, role: data, state: Serving, node: node-2}
          - {name: db-mysqld-0, role: sql, state: Serving}
  - {expect: ndb/db, is: not Degraded}
  - {patch: ndb/db, with: {spec: {image: "ndb:next"}}}
  - {expect: ndb/db, is: Ready}
  - {expect: pods, has: {spec: {containers: [{image: "ndb:next"}]}}, within: 0s}
  - {expect: events, where: {type: Warning, involvedObject: {kind: NdbCluster}}, count: 0}
