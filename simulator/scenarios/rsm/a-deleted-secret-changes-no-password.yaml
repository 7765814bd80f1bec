description: >
  The Secret of a group that has data is deleted. No new password is generated, not for a new RSM on the same claims
  either, and no pod is replaced while the running ones are all that knows the password.
steps:
  - apply: &secret {apiVersion: v1, kind: Secret, metadata: {name: etcd-password}, data: {password: b3du}}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {expect: secret/etcd-password, has: {data: {password: b3du}}}
  - delete: secret/etcd-password
  - {expect: rsm/etcd, is: Degraded, because: "PasswordMissing: Secret etcd-password", within: 2m}
  - {expect: events, where: {type: Warning, reason: PasswordMissing}, count: 1}
  - {patch: rsm/etcd, with: {spec: {template: {metadata: {annotations: {release: "2"}}}}}}
  - {expect: history, of: [create job/*, delete pod/*], equals: [], for: 2m}

  - delete: rsm/etcd
  - {expect: pods, count: 0}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Degraded, because: PasswordMissing, for: 1m}
  - {expect: secrets, count: 0}
  - apply: *secret
  - {expect: rsm/etcd, is: Ready}
