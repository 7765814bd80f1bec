description: >
  A vault Secret asks for encryption at rest. A new cluster is not made, and one that runs is looked after in the state
  error. Naming a Secret that does not exist asks for nothing.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-vault}, stringData: {keyring_vault.conf: text}}
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 1}}}}
  - {expect: pxc/db, is: error, because: db-vault}
  - {expect: statefulsets, is: gone, for: 20s}
  - {patch: pxc/db, with: {spec: {vaultSecretName: absent}}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {vaultSecretName: null, pxc: {size: 2}}}}
  - {expect: pxc/db, is: error, because: the data is not encrypted, has: {status: {pxc: {ready: 2}}}}
  - delete: secret/db-vault
  - {expect: pxc/db, is: ready}
