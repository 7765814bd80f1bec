description: A rebuilt server never starts on its new volume. A data node that is lost meanwhile is replaced all the same.
flags: {ndb: [--replace-after-seconds, "30"]}
steps:
  - inject: local-volumes
  - addNode: node-4
  - addNode: node-5
  - addNode: node-6
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {nodeCount: 2}}}
  - {expect: ndb/db, is: Ready}
  - {inject: unschedulable, into: pod/db-mysqld-1}
  - {patch: ndb/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-mysqld-1}}}}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-mysqld-1, phase: Joining}}}}
  - {inject: node-loss, into: pod/db-ndbmtd-0}
  - {expect: ndb/db, has: {status: {replacement: {pod: db-ndbmtd-0, phase: Succeeded}}}}
  - heal: unschedulable
  - {expect: ndb/db, is: Ready}
