description: The group restarts on a bad image while a rebuilt member waits to join. Reverting the image repairs it.
steps:
  - apply: ../../../operators/rsm/examples/postgres.yaml
  - {expect: rsm/postgres, is: Ready}
  - {inject: broken-image, into: "postgres:broken"}
  - {inject: unschedulable, into: pod/postgres-2}
  - {patch: rsm/postgres, with: {metadata: {annotations: {quorate.dev/rebuild: postgres-2}}}}
  - {expect: rsm/postgres, has: {status: {replacement: {phase: Joining}}}}
  - {patch: rsm/postgres, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "postgres:broken"}]}
  - wait: 10s
  - heal: unschedulable
  - delete: pod/postgres-0
  - delete: pod/postgres-1
  - wait: 1m
  - patch: rsm/postgres
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/postgres:17"}]
  - {expect: rsm/postgres, has: {status: {replacement: {phase: Succeeded}}}, within: 20m}
  - {expect: rsm/postgres, is: Ready}
