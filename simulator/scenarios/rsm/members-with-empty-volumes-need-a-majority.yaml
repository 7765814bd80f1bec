description: >
  Two of three members come back with empty volumes. The operator says so, and changes nothing.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, has: {status: {membership: {claims: {data-etcd-1: "*", data-etcd-2: "*"}}}}}
  - delete: pvc/data-etcd-1
  - delete: pvc/data-etcd-2
  - delete: pod/etcd-1
  - delete: pod/etcd-2
  - {expect: rsm/etcd, is: Degraded, because: "ReplacementBlocked: etcd-1 has come back with an empty volume*no leader"}
  - {expect: history, of: [create job/*, delete pvc/data-etcd-0], equals: [], for: 5m}
