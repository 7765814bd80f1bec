description: With no switchover action, the rebuild of a member that becomes the leader is cancelled.
steps:
  - apply: ../../../operators/rsm/examples/postgres.yaml
  - {patch: rsm/postgres, with: {spec: {membershipReconfiguration: {switchoverAction: null}}}}
  - {expect: rsm/postgres, is: Ready}
  - {expect: history, of: [delete pvc/*], equals: []}
  - {inject: failing-writes, into: persistentvolumeclaims}
  - {patch: rsm/postgres, with: {metadata: {annotations: {quorate.dev/rebuild: postgres-2}}}}
  - {expect: rsm/postgres, has: {status: {replacement: {phase: Deleting}}}}
  - {inject: election, into: pod/postgres-2}
  - wait: 10s
  - heal: failing-writes
  - {expect: rsm/postgres, has: {status: {replacement: {phase: Cancelled}}}}
  - {expect: rsm/postgres, is: Ready}
  - {expect: history, of: [delete pvc/*, delete pod/*], equals: []}
