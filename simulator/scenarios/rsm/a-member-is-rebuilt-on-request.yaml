description: >
  A member that is named in the annotation leaves, gets a new PVC, and joins again.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: {logSyncAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-1}}}}
  - expect: rsm/etcd
    has: {metadata: {annotations: {quorate.dev/rebuild: null}}, status: {replacement: {pod: etcd-1, phase: Succeeded}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2], learners: [], failovers: 0}}
  - expect: history
    of: [create job/*, delete pvc/*]
    equals: [create job/*-1-member-leave, delete pvc/data-etcd-1, create job/*-1-member-join, create job/*-1-promote]
