description: The snapshot in the status restores the ConfigMap as it was, so no pod restarts.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - delete: services
    labels: {mysql.oracle.com/v1: db}
  - delete: configmap/db-config
  - delete: serviceaccount/db-sa
  - delete: poddisruptionbudget/db-pdb-ndbmtd
  - expect: services
    labels: {mysql.oracle.com/v1: db}
    count: 4
  - expect: configmap/db-config
    has: {data: {config.ini: "*ConfigGenerationNumber=1*"}}
  - expect: serviceaccount/db-sa
  - expect: poddisruptionbudget/db-pdb-ndbmtd
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
