description: A missing ConfigMap or key is a SyncError. Once they are there, the chosen keys run on each new data directory.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {initScripts: {b: [], a: [two]}}}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *there is no ConfigMap a"
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {z: DO 1, m: DO 2}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {one: DO 3}}
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *ConfigMap a has no key two"
  - expect: pods
    count: 0
  - patch: configmap/a
    with: {data: {two: DO 4}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-mysqld-0: {scripts: [a_two.sql, b_m.sql, b_z.sql]}}}
