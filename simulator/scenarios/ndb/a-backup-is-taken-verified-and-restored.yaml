description: >
  A backup is taken and verified beside the running cluster, and loaded into a new one with more data nodes.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/ndb.yaml
    with: {spec: {backup: {storages: {s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}}}}}
  - {expect: ndb/db, is: Ready}
  - apply: ../../manifests/ndb-backup.yaml
  - {expect: ndb-backup/first, has: {status: {state: Succeeded}}}
  - {patch: ndb-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: ndb-backup/first, is: Verified}
  - {expect: ndb/db, is: BackupHealthy, has: {status: {backup: {lastVerified: {name: first}}}}}
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {name: new}, spec: {dataNode: {nodeCount: 4}}}
  - apply: ../../manifests/ndb-restore.yaml
    with: {spec: {clusterName: new}}
  - {expect: ndb-restore/back, has: {status: {state: Succeeded}}, within: 10m}
  - {expect: ndb-engine/new, has: {restoredFrom: a backup of 2 data nodes, outages: 0}}
  - {expect: ndb/new, is: Ready, has: {status: {backup: {active: null}}}}
  - {expect: jobs, is: gone}
  - {expect: pvc, count: 8}
