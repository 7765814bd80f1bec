description: >
  A cluster on emptyDir cannot be backed up, and one that is encrypted at rest only into an encrypted storage.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: tde}, stringData: {password: at-rest}}
  - apply: ../../manifests/ndb.yaml
    with: {spec: {tdeSecretName: tde, backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}}}}}}
  - {expect: ndb/db, is: Ready}
  - apply: ../../manifests/ndb-backup.yaml
  - {expect: ndb-backup/first, has: {status: {state: Failed, reason: InvalidSpec, error: "*encryptionSecret*tdeSecretName*"}}}
  - apply: ../../manifests/ndb.yaml
    with:
      metadata: {name: light, annotations: {quorate.dev/ephemeral-storage: "true"}}
      spec: {redundancyLevel: 1, dataNode: {nodeCount: 1, pvcSpec: null}}
  - {expect: ndb/light, is: Ready}
  - patch: ndb/light
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - apply: ../../manifests/ndb-backup.yaml
    with: {metadata: {name: second}, spec: {clusterName: light}}
  - {expect: ndb-backup/second, has: {status: {state: Failed, reason: Incompatible, error: "*no claims*"}}}
