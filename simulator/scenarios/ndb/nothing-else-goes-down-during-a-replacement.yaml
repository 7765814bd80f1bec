description: A restart of the management nodes and the removal of a server wait for the new data node.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: slow-start, into: pod/db-ndbmtd-1}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-ndbmtd-1}}}}
  - {expect: ndb/db, has: {status: {replacement: {phase: Joining}}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-ndbmtd-1, delete pod/db-ndbmtd-1]}
  - patch: ndb/db
    with: {spec: {managementNode: {ndbPodSpec: {resources: {requests: {cpu: 100m}}}}, mysqlNode: {nodeCount: 1}}}
  - {expect: ndb/db, is: not UpToDate, because: waiting for the replacement of db-ndbmtd-1}
  - {expect: ndb/db, is: Progressing, because: Replacing}
  - {expect: history, of: [delete pod/*], equals: [], for: 2m}
  - heal: slow-start
  - {expect: ndb/db, is: Ready, has: {status: {serving: 5/5, replacement: {phase: Succeeded}}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-1, delete pod/db-mgmd-1, delete pod/db-mgmd-0]}
