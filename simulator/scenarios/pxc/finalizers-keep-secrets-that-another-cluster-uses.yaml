description: Two clusters share their passwords and their certificate. The last one to be deleted takes them along.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: tls}, stringData: {ca.crt: one, tls.crt: leaf, tls.key: key}}
  - apply: ../../manifests/pxc.yaml
    with:
      metadata: {finalizers: &finalizers [delete-pxc-pvc, delete-ssl]}
      spec: &spec {secretsName: shared, sslSecretName: tls, pxc: {size: 1}}
  - {expect: pxc/db, is: ready}
  - {apply: ../../manifests/pxc.yaml, with: {metadata: {name: other, finalizers: *finalizers}, spec: *spec}}
  - {expect: pxc/other, is: ready}
  - delete: pxc/db
  - {expect: pxc/db, is: gone}
  - {expect: secret/internal-db, is: gone}
  - {expect: history, of: [delete secret/shared, delete secret/tls], equals: []}
  - delete: pxc/other
  - {expect: secrets, is: gone}
