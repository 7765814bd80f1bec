description: >
  Asked for a RollingUpdate, the StatefulSet rolls its own pods, highest first, and the leader hands over before it stops.
  A memberUpdateStrategy switches to OnDelete.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {memberUpdateStrategy: null, updateStrategy: {type: RollingUpdate}}}
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:next"}]
  - expect: rsm/etcd
    is: Ready
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - delete pod/etcd-2
      - delete pod/etcd-1
      - delete pod/etcd-0
      - create job/etcd-2-0-switchover
  - patch: rsm/etcd
    with: {spec: {memberUpdateStrategy: Serial}}
  - expect: statefulset/etcd
    has: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}
