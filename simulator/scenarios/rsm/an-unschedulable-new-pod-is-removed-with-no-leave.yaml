description: 1 to 2 replicas with the new pod unschedulable, then back to 1. No Job runs and pod 0 is untouched.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - expect: rsm/etcd
    is: Ready
  - inject: unschedulable
    into: pod/etcd-1
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Progressing
    because: "etcd-1 is joining: waiting for its pod to run"
    for: 1m
  - patch: rsm/etcd
    with: {spec: {replicas: 1}}
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-1
