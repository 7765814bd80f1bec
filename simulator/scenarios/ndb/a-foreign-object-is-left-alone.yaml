description: A Service or a Secret that holds one of our names stops the sync, until it is deleted.
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db-mysqld}, spec: {ports: [{port: 80}]}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-ndb-operator-password}, stringData: {password: theirs}}
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *Secret db-ndb-operator-password exists"
  - expect: events
    where: {reason: ResourceExists, type: Warning}
  - expect: secret/db-ndb-operator-password
    has: {metadata: {labels: null, ownerReferences: null}, data: {ndbinfo-password: null}}
  - delete: secret/db-ndb-operator-password
  - expect: ndb/db
    is: not UpToDate
    because: "SyncError: *Service db-mysqld exists"
  - expect: service/db-mysqld
    has: {metadata: {labels: null, ownerReferences: null}, spec: {ports: [{port: 80}]}}
    for: 20s
  - delete: service/db-mysqld
  - expect: ndb/db
    is: UpToDate
