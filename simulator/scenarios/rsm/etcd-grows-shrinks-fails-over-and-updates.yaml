description: The etcd example goes from 3 to 5 to 3 members, loses its leader and takes a rolling update.
steps:
  - say: Three members found the group, and the Service finds the leader.
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - expect: service/etcd
    routesTo: [etcd-0]

  - say: Grow to five. Each newcomer joins as a learner, catches up and is promoted.
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3, etcd-4], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-join
      - create job/etcd-2-3-log-sync
      - create job/etcd-2-3-promote
      - create job/etcd-2-4-member-join
      - create job/etcd-2-4-log-sync
      - create job/etcd-2-4-promote

  - say: Shrink to three, with the leader among those removed. It hands over before it leaves.
  - inject: election
    into: pod/etcd-4
  - expect: service/etcd
    routesTo: [etcd-4]
  - wait: 5s
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-3-4-switchover
      - create job/etcd-3-4-member-leave
      - delete pod/etcd-4
      - create job/etcd-3-3-member-leave
      - delete pod/etcd-3

  - say: The leader crashes, and the Service follows its successor.
  - inject: crash
    into: pod/etcd-0
  - expect: service/etcd
    routesTo: [etcd-1]
    within: 10s
  - expect: rsm/etcd
    is: Ready

  - say: Update the image. Followers go first, one at a time, and the leader hands over.
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5-patched"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-0
      - delete pod/etcd-2
      - create job/etcd-4-1-switchover
      - delete pod/etcd-1
  - expect: pods
    labels: {app: etcd}
    count: 3
    has: {spec: {containers: [{image: "quorate.invalid/etcd:3.5-patched"}]}}

  - say: A settled group costs the API server no writes.
  - expect: quiet
    for: 10m
