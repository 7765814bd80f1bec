description: Under a CRD with no place for a switchover, a request waits and the group still grows.
steps:
  - patch: crd/replicatedstatemachines.workloads.kubeblocks.io
    with: [{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/switchover}]
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 2}}
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: any}}}
  - {expect: jobs, count: 0, for: 30s}
  - {patch: rsm/etcd, with: {spec: {replicas: 3}}}
  - {expect: group/etcd, has: {leader: etcd-0, voters: [etcd-0, etcd-1, etcd-2]}}
  - {expect: rsm/etcd, is: Ready}
  - delete: rsm/etcd
  - {expect: pods, count: 0}
