description: A verification whose scratch claim is refused ends as Unknown, and backups then do not count as healthy.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - {apply: ../../manifests/pxc-backups.yaml, with: {spec: {backup: {startingDeadlineSeconds: 120}}}}
  - apply: ../../manifests/pxc-backup.yaml
  - {expect: pxc/db, is: BackupHealthy}
  - {inject: exhausted-quota, into: persistentvolumeclaims}
  - {patch: pxc-backup/first, with: {metadata: {annotations: {quorate.dev/verify: now}}}}
  - {expect: pxc-backup/first, has: {status: {conditions: [{type: Verified, status: Unknown, reason: TimedOut}]}}}
  - {expect: pxc/db, is: not BackupHealthy, because: VerificationFailed}
