description: One of three may be evicted, and no second until it is back. A pod that is not Ready always may.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 1}}}
  - {inject: unschedulable, into: pod/etcd-2}
  - evict: pod/etcd-2
  - {evict: pod/etcd-1, refused: disruption budget}
  - {expect: pod/etcd-2, has: {status: {phase: Pending}}}
  - {evict: pod/etcd-1, refused: disruption budget}
  - heal: unschedulable
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 1}}}
  - {inject: hang, into: pod/etcd-1}
  - {expect: pod/etcd-1, is: not Ready}
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 0}}}
  - evict: pod/etcd-1
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 1}}}
  - {expect: rsm/etcd, is: Ready}
