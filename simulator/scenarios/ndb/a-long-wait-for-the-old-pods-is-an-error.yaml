description: A pod of a deleted cluster does not go. After ten minutes the new cluster of that name says so.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - {patch: pod/db-mysqld-0, with: {metadata: {finalizers: [example.com/stuck]}}}
  - delete: ndb/db
  - {expect: ndb/db, is: gone}
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: not UpToDate, because: "SyncError*have not gone in ten minutes", within: 12m}
  - {patch: pod/db-mysqld-0, with: {metadata: {finalizers: null}}}
  - {expect: ndb/db, is: UpToDate}
