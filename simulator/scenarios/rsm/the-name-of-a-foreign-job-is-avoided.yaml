description: Somebody else's Job has the name that a leave would get. Its result is not taken for the leave's.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: etcd-2-2-member-leave}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: other, image: other}]}}}
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - expect: rsm/etcd
    is: Ready
  - expect: group/etcd
    has: {voters: [etcd-0, etcd-1], learners: []}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals:
      - create job/etcd-2-2-member-leave
      - create job/etcd-2-2-member-leave-r2
      - delete pod/etcd-2
