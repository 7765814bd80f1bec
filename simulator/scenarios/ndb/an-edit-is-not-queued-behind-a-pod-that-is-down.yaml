description: A pod that is down with no visible failure holds up no edit, and is reported after ten minutes.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - inject: slow-start
    into: pod/db-ndbmtd-1
  - delete: pod/db-ndbmtd-1
  - {expect: ndb-engine/db, has: {starting: [db-ndbmtd-1]}}
  - patch: ndb/db
    with: {spec: {mysqlNode: {enableLoadBalancer: true}}}
  - {expect: service/db-mysqld, has: {spec: {type: LoadBalancer}}, within: 30s}
  - say: That generation is unfinished, so the next edit waits until the pod is reported.
  - patch: ndb/db
    with: {spec: {mysqlNode: {enableLoadBalancer: false}}}
  - {expect: service/db-mysqld, has: {spec: {type: LoadBalancer}}, for: 8m}
  - {expect: ndb/db, is: not UpToDate, because: "pod db-ndbmtd-1: NDB is still starting its node after ten minutes"}
  - {expect: service/db-mysqld, has: {spec: {type: ClusterIP}}, within: 1m}
  - heal: slow-start
  - {expect: ndb/db, is: UpToDate}
