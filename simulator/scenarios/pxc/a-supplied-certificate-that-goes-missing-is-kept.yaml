description: The user's TLS Secret is deleted. The operator signs nothing in its place, and a node that restarts still joins.
steps:
  - apply: &certificate
      {apiVersion: v1, kind: Secret, metadata: {name: db-ssl}, stringData: {ca.crt: one, tls.crt: leaf, tls.key: key}}
  - {apply: ../../manifests/pxc.yaml, with: {spec: {allowUnsafeConfigurations: false, unsafeFlags: {pxcSize: true}, pxc: {size: 2}}}}
  - {expect: pxc/db, is: ready}
  - delete: secret/db-ssl
  - {expect: pxc/db, is: ready, because: Secret db-ssl is missing}
  - delete: pod/db-pxc-1
  - {expect: galera/db, has: {primary: [db-pxc-0]}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1]}}
  - {expect: secret/db-ca-cert, is: gone}
  - apply: *certificate
  - {expect: pxc/db, is: ready, has: {status: {message: null}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-pxc-1]}
