description: A group with no membership actions scales like a StatefulSet.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: null}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 5}}
  - expect: statefulset/etcd
    has: {spec: {replicas: 5}}
    within: 1s
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
    has: {status: {initReplicas: 3, membership: {members: 2}}}
  - expect: jobs
    count: 0
