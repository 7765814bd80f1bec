description: Drift is undone with no new generation, and restarts nothing.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: service/db-mysqld-headless
    with: {spec: {publishNotReadyAddresses: false}}
  - patch: poddisruptionbudget/db-pdb-ndbmtd
    with: {spec: {maxUnavailable: 2}}
  - patch: configmap/db-config
    with: {data: {config.ini: nonsense, spec.json: nonsense}}
  - patch: serviceaccount/db-sa
    with: {metadata: {labels: {mysql.oracle.com/resource-type: other}}}
  - patch: secret/db-mysqld-root-password
    with: {metadata: {labels: {mysql.oracle.com/resource-type: other}}}
  - patch: statefulset/db-ndbmtd
    with: {spec: {updateStrategy: {type: RollingUpdate}}}
  - patch: statefulset/db-mgmd
    with: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
  - expect: service/db-mysqld-headless
    has: {spec: {publishNotReadyAddresses: true}}
  - expect: poddisruptionbudget/db-pdb-ndbmtd
    has: {spec: {maxUnavailable: 1}}
  - expect: configmap/db-config
    has: {data: {config.ini: "*NoOfReplicas=2*", spec.json: "{*"}}
  - expect: serviceaccount/db-sa
    has: {metadata: {labels: {mysql.oracle.com/resource-type: ndb-serviceaccount}}}
  - expect: secret/db-mysqld-root-password
    has: {metadata: {labels: {mysql.oracle.com/resource-type: mysqld-root-password-secret}}}
  - expect: statefulset/db-ndbmtd
    has: {spec: {updateStrategy: {type: OnDelete}}}
  - expect: statefulset/db-mgmd
    has: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
