description: The claims and the passwords outlive the resource. A new one starts on them if its node groups match.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - patch: secret/db-mysqld-root-password
    with: {stringData: {password: known}}
  - {expect: ndb-engine/db, has: {accounts: {root@%: known}}}
  - delete: ndb/db
  - {expect: pods, count: 0}
  - {expect: persistentvolumeclaims, count: 3, within: 10s, for: 30s}
  - {expect: secrets, count: 3}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {nodeCount: 4}}}
  - {expect: ndb/db, is: not UpToDate, because: "spec.dataNode.nodeCount: claim ndbmtd-data-vol-db-ndbmtd-"}
  - {expect: pods, count: 0, for: 30s}
  - delete: ndb/db
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - expect: ndb-engine/db
    has: {hasLostRows: false, connected: [db-mysqld-0], accounts: {root@%: known}, initialisations: {db-mysqld-0: 1}}
