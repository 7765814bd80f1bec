description: A bad cron line is named in the status and in a Warning. The cluster stays ready, and the other schedule runs.
steps:
  - apply: ../../manifests/storage-secrets.yaml
  - apply: ../../manifests/pxc-backups.yaml
    with: {spec: {backup: {schedule: [{name: bad, schedule: "@every 1h", storageName: s3}, {name: good, schedule: "2 0 * * *", storageName: s3}]}}}
  - {expect: pxc/db, is: ready}
  - {expect: pxc/db, is: not BackupHealthy, because: "spec.backup.schedule[0].schedule"}
  - {expect: events, where: {reason: InvalidSpec}, count: 1}
  - {expect: pxc-backups, count: 1, has: {status: {state: Succeeded}}}
  - {expect: pxc/db, is: ready}
