description: The additions of an ndbPodSpec reach the pods of that type alone, and cannot displace the operator's own.
steps:
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {spec: {mysqlNode: {ndbPodSpec: {sidecars: [{name: mysqld-container, image: logs}]}}}}}
  - {expect: ndb/db, is: not UpToDate, because: "ndbPodSpec.sidecars?0?.name"}
  - patch: ndb/db
    with:
      spec:
        mysqlNode:
          ndbPodSpec:
            labels: {team: shop, mysql.oracle.com/v1: other}
            annotations: {example.com/note: mine}
            priorityClassName: system-cluster-critical
            sidecars: [{name: logs, image: logs}]
  - {expect: ndb/db, is: Ready}
  - expect: pod/db-mysqld-0
    has:
      metadata: {labels: {team: shop, mysql.oracle.com/v1: db}, annotations: {example.com/note: mine}}
      spec: {priorityClassName: system-cluster-critical, containers: [{name: mysqld-container}, {name: logs}]}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-mysqld-0]}
