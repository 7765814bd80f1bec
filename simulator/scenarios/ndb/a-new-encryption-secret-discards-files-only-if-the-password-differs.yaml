description: The same password under another name is a plain restart.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: same}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {password: same}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: c}, stringData: {password: other}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {tdeSecretName: a}}
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {tdeSecretName: b}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {initialStarts: []}
  - patch: ndb/db
    with: {spec: {tdeSecretName: c}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has:
      initialStarts: [db-ndbmtd-0, db-ndbmtd-1]
      nodes: {db-ndbmtd-0: {key: other}, db-ndbmtd-1: {key: other}}
      outages: 0
