description: Root's password was encoded with echo, and so ends in a newline. It is kept, and a Warning names the key.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: "mine\n"}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {mysqlNode: {rootPasswordSecretName: root}}}
  - {expect: ndb/db, is: Ready, has: {status: {notes: ["*Secret root end in a line break*: password;*"]}}}
  - {expect: events, where: {type: Warning, reason: PasswordEndsInLineBreak}}
