description: While no pod has ever run, the number of founders follows replicas, and no Job is needed.
steps:
  - inject: unschedulable
    into: pod/etcd-0
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - expect: pod/etcd-0
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    has: {status: {initReplicas: 3}}
  - heal: unschedulable
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: []
