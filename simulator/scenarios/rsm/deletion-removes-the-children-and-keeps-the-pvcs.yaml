description: Deleting an RSM runs no leave, removes its children and Jobs, and keeps its volumes.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
  - delete: rsm/etcd
    cascade: foreground
  - {expect: rsm/etcd, is: gone}
  - {expect: pods, count: 0}
  - {expect: jobs, count: 0}
  - {expect: services, count: 0}
  - {expect: configmaps, count: 0}
  - {expect: pvc, count: 3}
  - expect: history
    of: [create job/*]
    equals: [create job/etcd-2-2-member-leave]
