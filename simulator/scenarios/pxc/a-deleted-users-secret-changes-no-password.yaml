description: >
  The users Secret is deleted, as by a prune, then its name is misspelt, and then a Secret with one key takes its place.
  Each gets the passwords that the database has. Only removing a key from the Secret in use asks for a new password.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-secrets}, stringData: {root: mine, monitor: watcher}}
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - delete: secret/db-secrets
  - {expect: secret/db-secrets, has: {data: {root: bWluZQ==, challenge-key: null, ca.crt: null}}}
  - {expect: events, where: {type: Warning, reason: SecretRestored, message: "*db-secrets*"}}
  - {patch: pxc/db, with: {spec: {secretsName: db-secret}}}
  - {expect: secret/db-secret, has: {data: {root: bWluZQ==}}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: partial}, stringData: {monitor: watcher}}
  - {patch: pxc/db, with: {spec: {secretsName: partial}}}
  - {expect: secret/partial, has: {data: {root: bWluZQ==}}}
  - {expect: galera/db, has: {passwords: {root: [mine], monitor: [watcher]}}, for: 90s}
  - {patch: secret/partial, with: {data: {root: null}}}
  - {expect: galera/db, has: {passwords: {root: ["????????????????????????"], monitor: [watcher]}}}
