description: Patroni needs no leave action, so a member that is about to lose its PVC can still become the leader.
steps:
  - apply: ../../../operators/rsm/examples/postgres.yaml
  - {expect: rsm/postgres, is: Ready}
  - {inject: failing-writes, into: persistentvolumeclaims}
  - {patch: rsm/postgres, with: {metadata: {annotations: {quorate.dev/rebuild: postgres-2}}}}
  - {expect: rsm/postgres, has: {status: {replacement: {phase: Deleting}}}}
  - {inject: election, into: pod/postgres-2}
  - wait: 10s
  - heal: failing-writes
  - {expect: rsm/postgres, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: rsm/postgres, is: Ready}
  - {expect: group/postgres, has: {failovers: 0, hasLostWrites: false}}
  - {expect: history, of: [create job/*, delete pvc/*], equals: [create job/*-switchover, delete pvc/data-postgres-2]}
