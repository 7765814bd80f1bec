description: With roles and no strategy, the followers go first, one at a time, and the leader hands over.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {memberUpdateStrategy: null}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {template: {metadata: {annotations: {release: "2"}}}}}}
  - {expect: rsm/etcd, is: Ready}
  - expect: history
    of: [create job/*, "delete pod/etcd-?"]
    equals: [delete pod/etcd-1, delete pod/etcd-2, create job/etcd-2-0-switchover, delete pod/etcd-0]
  - {expect: jobs, has: {spec: {template: {spec: {automountServiceAccountToken: false}}}}}
