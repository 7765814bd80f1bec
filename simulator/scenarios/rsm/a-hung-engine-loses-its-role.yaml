description: A member whose engine stops answering loses its label, though no other pod claims it.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - expect: rsm/etcd
    is: Ready
  - inject: hang
    into: pod/etcd-0
  - expect: pod/etcd-0
    has: {metadata: {labels: {kubeblocks.io/role: null, rsm.workloads.kubeblocks.io/access-mode: null}}}
    within: 10s
  - heal: hang
  - expect: rsm/etcd
    is: Ready
