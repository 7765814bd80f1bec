description: With a replication channel, a cluster runs, recovers and pauses, and its state says what it lacks.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1, replicationChannels: [{name: standby, isSource: false}]}}}
  - {expect: pxc/db, is: error, because: replicationChannels, has: {status: {pxc: {ready: 1}}}}
  - {inject: crash, into: pods}
  - {expect: galera/db, has: {primary: [db-pxc-0], bootstraps: [db-pxc-0, db-pxc-0]}}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused, because: replicationChannels}
