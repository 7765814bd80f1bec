description: >
  Zero replicas runs no Job and keeps the membership. On the way back the old members start before the difference is
  worked off.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 0}}
  - expect: rsm/etcd
    is: Ready
    has: {status: {replicas: 0, membership: {members: 3}}}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-?
      - delete pod/etcd-?
      - delete pod/etcd-?
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1], learners: []}
  - expect: history
    of: [create job/*, "create pod/etcd-?"]
    equals: [create pod/etcd-0, create pod/etcd-1, create pod/etcd-2, create job/etcd-3-2-member-leave]
