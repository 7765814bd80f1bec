description: >
  A leader stalls while it applies the StatefulSet for three members. Its request arrives when its successor has added a
  fourth, and is refused.
seed: 2803
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - wait: 10s
  - mishap: old-leader:1
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - {expect: statefulset/etcd, has: {spec: {replicas: 4}}}
  - {expect: statefulset/etcd, has: {spec: {replicas: 4}}, for: 30s}
  - {expect: rsm/etcd, is: Ready}
