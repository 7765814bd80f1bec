description: 3 to 1 to 3. The claims are kept, and the returning members join like new ones.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 3}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1, etcd-2], learners: []}
  - expect: history
    of: [create pvc/*, delete pvc/*, create job/*-join]
    equals:
      - create pvc/data-etcd-0
      - create pvc/data-etcd-1
      - create pvc/data-etcd-2
      - create job/etcd-3-1-member-join
      - create job/etcd-3-2-member-join
