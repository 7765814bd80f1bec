description: >
  The group is stopped while a member joins. The running Job finishes first, and the join goes on afterwards.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: slow-action
    into: member-join
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: job/etcd-2-3-member-join
  - patch: rsm/etcd
    with: {spec: {replicas: 0}}
  - expect: pods
    labels: {app: etcd}
    count: 4
    for: 30s
  - heal: slow-action
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 4}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3], learners: []}
