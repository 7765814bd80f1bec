description: Accounts get connection Secrets, follow their passwords and grants, and are locked when they leave the list.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {users: [{name: app, dbs: [shop], grants: [ALL]}]}}
  - {expect: ndb/db, is: Ready, has: {status: {users: [{name: app, state: Ready, secretName: db-user-app}]}}, within: 10m}
  - {expect: secret/db-user-app, has: {data: {host: ZGItbXlzcWxkLXJlYWR5LmRlZmF1bHQuc3Zj, ca.crt: "?*", uri: "?*", tls.key: null}}}

  - say: The password now comes from a Secret of the user's, and a second account is added.
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {password: first}}
  - patch: ndb/db
    with: {spec: {users: [{name: app, dbs: [shop], grants: [select], passwordSecretRef: {name: mine}}, {name: Report_er}]}}
  - {expect: secret/db-user-app, has: {data: {password: Zmlyc3Q=}}}
  - {expect: ndb-engine/db, has: {users: {app: {password: first, grants: [SELECT]}}}}
  - {expect: secret/db-user-report-er}
  - {patch: secret/mine, with: {stringData: {password: second}}}
  - {expect: secret/db-user-app, has: {data: {password: c2Vjb25k}}}
  - {expect: ndb/db, is: Ready}
  - {expect: quiet, for: 6m}

  - {patch: ndb/db, with: {spec: {users: null}}}
  - {expect: ndb/db, is: Ready, has: {status: {users: null}}}
  - {expect: ndb-engine/db, has: {users: {app: {isLocked: true}, Report_er: {isLocked: true}}}}
  - {expect: secret/db-user-app, is: gone}
  - {expect: history, of: [delete pod/*], equals: []}
