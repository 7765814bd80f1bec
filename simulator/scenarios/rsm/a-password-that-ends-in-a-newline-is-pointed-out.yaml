description: The password was encoded with echo, and so ends in a newline. It is kept, and a Warning names the key.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: etcd-password}, stringData: {password: "mine\n"}}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, has: {status: {notes: ["*Secret etcd-password end in a line break*: password;*"]}}}
  - {expect: events, where: {type: Warning, reason: PasswordEndsInLineBreak}}
