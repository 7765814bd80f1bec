description: The etcd example goes from 3 to 5 to 3 members.
steps:
  - say: Three members found the group.
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready

  - say: Grow to five. Each newcomer joins as a learner, catches up and is promoted.
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3, etcd-4], learners: []}

  - say: Shrink to three, with the leader among those removed. It hands over before it leaves.
  - inject: election
    into: pod/etcd-4
  - expect: service/etcd
    routesTo: [etcd-4]
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
