description: The Valkey example gets its password and its NetworkPolicy from one apply, and then costs no writes.
steps:
  - apply: ../../../operators/rsm/examples/valkey.yaml
  - {expect: rsm/valkey, is: Ready}
  - expect: secret/valkey-password
  - {expect: networkpolicy/valkey, has: {spec: {podSelector: {matchLabels: {app: valkey}}}}}
  - {expect: quiet, for: 2m}
