description: >
  Kubernetes deletes the pod of a Job that failed. The status keeps the end of its log, even through a restart of the
  operator.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: failing-action, into: member-join}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: rsm/etcd, is: Degraded, because: "JobFailed: *exited with code 1: trying member-join the engine has not agreed"}
  - {expect: pods, labels: {rsm.workloads.kubeblocks.io/job-type: member-join}, count: 0}
  - inject: operator-down
  - heal: operator-down
  - {expect: rsm/etcd, is: Degraded, because: "the engine has not agreed", for: 1m}
