description: A promote fails and scaling halts, until the spec is edited. Consumed Jobs are marked, and five are kept.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - inject: failing-action
    into: promote
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: rsm/etcd
    is: Degraded
    because: etcd-2-3-promote
    has: {status: {replicas: 4}}
    for: 1m
  - heal: failing-action
  - patch: rsm/etcd
    with: {spec: {membershipReconfiguration: {promoteAction: {command: [mended]}}}}
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-3-member-join
      - create job/etcd-2-3-log-sync
      - create job/etcd-2-3-promote
      - create job/etcd-3-3-promote
      - create job/etcd-3-4-member-join
      - create job/etcd-3-4-log-sync
      - create job/etcd-3-4-promote
  - expect: jobs
    count: 5
    has: {metadata: {labels: {rsm.workloads.kubeblocks.io/job-handled: "true"}}}
  - expect: job/etcd-2-3-log-sync
    is: gone
  - expect: events
    where: {reason: PROMOTE, type: Normal}
    count: 2
