description: >
  One of the operator's TLS Secrets is deleted, and is signed again. Then all three go. A new authority would lock out
  the next node to restart, so none is made until a pause.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {allowUnsafeConfigurations: false, unsafeFlags: {pxcSize: true}, pxc: {size: 2}}}}
  - {expect: pxc/db, is: ready}
  - delete: secret/db-ssl
  - expect: secret/db-ssl
  - {expect: events, where: {type: Warning, reason: SecretRestored}}
  - inject: operator-down
  - delete: secret/db-ca-cert
  - delete: secret/db-ssl
  - delete: secret/db-ssl-internal
  - heal: operator-down
  - {expect: pxc/db, is: ready, because: db-ca-cert}
  - delete: pod/db-pxc-1
  - {expect: galera/db, has: {primary: [db-pxc-0]}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], outages: 0}}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: pxc/db, is: ready, has: {status: {message: null}}}
