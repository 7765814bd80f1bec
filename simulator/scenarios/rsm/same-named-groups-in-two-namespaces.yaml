description: Two RSMs of one name run Jobs of one name at one time, and each consumes its own.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - apply: ../../../operators/rsm/examples/etcd.yaml
    namespace: other
  - expect: rsm/etcd
    namespace: other
    is: Ready
  - inject: hang
    into: pod/etcd-1
    namespace: other
  - wait: 30s
  - patch: rsm/etcd
    namespace: other
    with: {spec: {replicas: 2}}
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
  - expect: rsm/etcd
    namespace: other
    has: {status: {replicas: 3, membership: {members: 3}}}
    for: 1m
  - heal: hang
  - expect: group/etcd
    namespace: other
    has: {voters: [etcd-0, etcd-1]}
