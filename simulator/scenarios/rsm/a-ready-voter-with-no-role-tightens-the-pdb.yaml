description: Kubernetes takes a Ready voter with no role for healthy, so the budget spares no other until it has one again.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: [{op: remove, path: /spec/template/spec/containers/0/readinessProbe}]
  - {expect: rsm/etcd, is: Ready}
  - expect: pdb/etcd
    has: {spec: {maxUnavailable: 1, selector: {matchExpressions: [values: [etcd-0, etcd-1, etcd-2]]}}}
  - {inject: hang, into: pod/etcd-1}
  - {expect: pdb/etcd, has: {spec: {maxUnavailable: 0}, status: {disruptionsAllowed: 0}}}
  - {expect: pod/etcd-1, is: Ready}
  - {evict: pod/etcd-2, refused: disruption budget}
  - heal: hang
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 1}}}
  - {expect: rsm/etcd, is: Ready}
