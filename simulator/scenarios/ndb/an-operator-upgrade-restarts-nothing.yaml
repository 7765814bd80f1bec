description: Pods get the new agent only when they restart for another reason.
flags: {ndb: [--agent-image, "agent:1"]}
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - upgrade: {ndb: [--agent-image, "agent:2"]}
  - expect: quiet
    for: 1m
  - expect: history
    of: [delete pod/*]
    equals: []
  - patch: ndb/db
    with: {spec: {mysqlNode: {myCnf: max-connections=9}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mysqld-0]
  - expect: pod/db-mysqld-0
    has: {spec: {initContainers: [{image: "agent:2"}]}}
  - expect: pod/db-ndbmtd-0
    has: {spec: {initContainers: [{image: "agent:1"}]}}
