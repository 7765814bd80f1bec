description: The finalizer deletes the claims and the Secrets after the pods, except for a Secret that another cluster names.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {finalizers: [quorate.dev/delete-pvc]}}
  - {expect: ndb/db, is: UpToDate}
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {name: other}, spec: {mysqlNode: {rootPasswordSecretName: db-mysqld-root-password}}}
  - {expect: ndb/other, is: UpToDate}
  - delete: ndb/db
  - {expect: ndb/db, is: gone}
  - {expect: pods, labels: {mysql.oracle.com/v1: db}, count: 0, within: 1s}
  - {expect: persistentvolumeclaims, labels: {mysql.oracle.com/v1: db}, count: 0}
  - {expect: secrets, labels: {mysql.oracle.com/v1: db}, count: 1, has: {metadata: {name: db-mysqld-root-password}}}
  - {expect: persistentvolumeclaims, count: 3}
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {expect: ndb-engine/db, has: {hasLostRows: true, connected: [db-mysqld-0]}}
