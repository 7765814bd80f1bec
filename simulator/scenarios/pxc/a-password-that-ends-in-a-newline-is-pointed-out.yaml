description: Root's password was encoded with echo, and so ends in a newline. It is kept, and a Warning names the key.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-secrets}, stringData: {root: "mine\n"}}
  - apply: ../../manifests/pxc.yaml
  - {expect: pxc/db, is: ready, has: {status: {message: ["*end in a line break*: root;*"]}}}
  - {expect: events, where: {type: Warning, reason: PasswordEndsInLineBreak, message: "*root*"}}
  - {expect: galera/db, has: {passwords: {root: ["mine\n"]}}}
