description: >
  A Job's pod cannot stop, because its node is silent. The Job still counts as failed, and can be tried again.
flags: {rsm: [--action-deadline-seconds=90]}
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: slow-action, into: member-leave}
  - {addNode: node-4}
  - {patch: rsm/etcd, with: {spec: {replicas: 2}}}
  - {expect: pods, labels: {rsm.workloads.kubeblocks.io/job-type: member-leave}, has: {status: {phase: Running}, spec: {nodeName: node-4}}}
  - {inject: node-failure, into: node/node-4}
  - heal: slow-action
  - {expect: rsm/etcd, is: Degraded, because: "JobFailed: *it ran out of time", within: 3m}
  - delete: job/etcd-2-2-member-leave
  - {expect: rsm/etcd, is: Ready}
