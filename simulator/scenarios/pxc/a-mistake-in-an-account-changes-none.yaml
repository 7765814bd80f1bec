description: A bad entry, a refused grant and a missing Secret are each named. None locks an account or changes a password.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-custom-user-secret}, stringData: {app: first}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-user-taken}, stringData: {note: mine}}
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {users: [{name: app, grants: [SELECT]}]}}
  - {expect: pxc/db, is: Ready, within: 10m}
  - {patch: pxc/db, with: {spec: {users: [{name: app, grants: [SELECT ON shop]}, {name: other}]}}}
  - {expect: pxc/db, is: Degraded, because: "spec.users?0?.grants"}
  - {expect: secret/db-user-other}
  - {patch: pxc/db, with: {spec: {users: [{name: app, grants: [SELCT]}, {name: taken}]}}}
  - {expect: pxc/db, is: not Ready, because: no privilege SELCT}
  - {expect: pxc/db, is: Degraded, because: Secret db-user-taken exists}
  - {patch: pxc/db, with: {spec: {users: [{name: app, grants: [SELECT], passwordSecretRef: {name: absent}}]}}}
  - {expect: pxc/db, is: Degraded, because: the key password of Secret absent is missing}
  - {expect: galera/db, has: {users: {app: {password: first, grants: [SELECT], isLocked: false}, taken: {isLocked: true}}}}
  - {expect: secret/db-user-taken, has: {data: {note: bWluZQ==, password: null}}}

  - say: A deleted Secret gets its passwords back, and a removed key asks for a new one.
  - {patch: pxc/db, with: {spec: {users: [{name: app, grants: [SELECT]}]}}}
  - {expect: pxc/db, is: Ready}
  - delete: secret/db-custom-user-secret
  - {expect: secret/db-custom-user-secret, has: {data: {app: Zmlyc3Q=}}}
  - {patch: secret/db-custom-user-secret, with: {data: {app: null}}}
  - {expect: galera/db, has: {users: {app: {password: "????????????????????????????????"}}}}
  - {expect: pxc/db, is: Ready}
