description: StatefulSets that were deleted without their pods come back, and nothing restarts.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - delete: statefulsets
    cascade: orphan
  - expect: history
    of: [create statefulset/*]
    equals:
      - create statefulset/*
      - create statefulset/*
      - create statefulset/*
      - create statefulset/*
      - create statefulset/*
      - create statefulset/*
  - expect: pods
    count: 5
    has: {metadata: {ownerReferences: [{kind: StatefulSet}]}}
  - expect: statefulset/db-mysqld
    has: {metadata: {annotations: {mysql.oracle.com/root-host: "%"}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: []
