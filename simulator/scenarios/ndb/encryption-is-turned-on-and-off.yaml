description: Each way costs one roll, in which each node copies from its partner. The password is in no command.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: "$(a) 'secret'"}}
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {tdeSecretName: key}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has:
      initialStarts: [db-ndbmtd-0, db-ndbmtd-1]
      nodes: {db-ndbmtd-0: {key: "$(a) 'secret'"}, db-ndbmtd-1: {key: "$(a) 'secret'"}}
  - expect: pod/db-ndbmtd-0
    has:
      spec:
        containers:
          - {command: [/var/lib/ndb/bin/ndb-agent, run, --, /usr/sbin/ndbmtd, -c, db-mgmd-*, --foreground], args: null}
  - expect: pods
    where: {spec: {containers: [{env: [{value: "*secret*"}]}]}}
    count: 0
  - patch: ndb/db
    with: {spec: {tdeSecretName: null}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has:
      nodes: {db-ndbmtd-0: {key: null}, db-ndbmtd-1: {key: null}}
      restarts: {db-ndbmtd-0: 2, db-ndbmtd-1: 2}
      outages: 0
