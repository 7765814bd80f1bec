description: No pod mounts a service account's token, and a proxy gets monitor's password, the challenge key and the authority.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml, with: {spec: {allowUnsafeConfigurations: true, pxc: {size: 1}, haproxy: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - {expect: pods, has: {spec: {automountServiceAccountToken: false}}}
  - expect: pod/db-haproxy-0
    has: {spec: {volumes: [secret: {secretName: internal-db, items: [key: monitor, key: challenge-key, key: ca.crt]}]}}
  - {expect: secret/internal-db, has: {data: {challenge-key: "?*", ca.crt: "?*", tls.key: null}}}
