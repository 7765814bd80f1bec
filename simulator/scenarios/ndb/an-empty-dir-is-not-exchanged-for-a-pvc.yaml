description: A pvcSpec for pods that have an emptyDir is refused, and restarts nothing.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {annotations: {quorate.dev/ephemeral-storage: "true"}}, spec: {dataNode: {pvcSpec: null}}}
  - {expect: ndb/db, is: Ready}
  - {patch: ndb/db, with: {spec: {dataNode: {pvcSpec: {resources: {requests: {storage: 9Gi}}}}}}}
  - {expect: ndb/db, is: not UpToDate, because: keep their files on an emptyDir, for: 1m}
  - {expect: history, of: [delete pod/*, create pvc/*], equals: []}
