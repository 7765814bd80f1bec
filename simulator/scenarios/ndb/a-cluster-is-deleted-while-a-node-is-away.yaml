description: The finalizer passes over the pod that cannot stop. Kubernetes keeps that pod's PVC until it has.
steps:
  - inject: local-volumes
  - apply: ../../manifests/ndb.yaml
    with: {metadata: {finalizers: [quorate.dev/delete-pvc]}}
  - {expect: ndb/db, is: Ready}
  - {inject: node-failure, into: node/node-3}
  - delete: ndb/db
  - {expect: ndb/db, is: gone, within: 3m}
  - {expect: pods, count: 1, has: {metadata: {name: db-ndbmtd-0}}}
  - {expect: secrets, count: 0}
  - heal: node-failure
  - {expect: persistentvolumeclaims, count: 0}
