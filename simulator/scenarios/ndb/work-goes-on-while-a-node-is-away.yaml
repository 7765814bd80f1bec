description: A server is added and a password changed. A restart of the data nodes waits, and says for what.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: node-failure, into: node/node-2}
  - wait: 1m
  - {patch: ndb/db, with: {spec: {mysqlNode: {nodeCount: 3}}}}
  - {expect: pod/db-mysqld-2, is: Ready, within: 1m}
  - {patch: secret/db-mysqld-root-password, with: {stringData: {password: new}}}
  - {expect: ndb-engine/db, has: {accounts: {root@%: new}, nodes: {db-mysqld-2: {root: new}}}, within: 30s}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {DataMemory: 200M}}}}}
  - {expect: ndb/db, is: Progressing, because: "waiting for pod db-mgmd-1*on node node-2*out-of-service", for: 3m}
  - {expect: history, of: [delete pod/db-ndbmtd-0, delete pod/db-mgmd-0], equals: []}
  - heal: node-failure
  - {expect: ndb/db, is: Ready, within: 10m}
  - expect: ndb-engine/db
    has: {nodes: {db-mysqld-0: {root: new}, db-mysqld-1: {root: new}, db-ndbmtd-0: {version: 2}}, outages: 0}
