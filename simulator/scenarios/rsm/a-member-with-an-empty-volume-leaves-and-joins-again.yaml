description: >
  Somebody deletes a member's PVC and pod. The operator takes the member through leave and join, and deletes no PVC.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, has: {status: {membership: {claims: {data-etcd-0: "*"}}}}}
  - delete: pvc/data-etcd-0
  - delete: pod/etcd-0
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-0, phase: Succeeded, claims: null}}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}}
  - expect: history
    of: [create job/*-member-*, delete pvc/*]
    equals: [delete pvc/data-etcd-0, create job/*-0-member-leave, create job/*-0-member-join]
  - {expect: quiet, for: 5m}
