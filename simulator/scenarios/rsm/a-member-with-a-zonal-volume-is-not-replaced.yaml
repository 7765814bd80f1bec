description: >
  A volume that is tied to a zone outlives its node. The member waits for another node in that zone, and keeps its
  data.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: zonal-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: rsm/etcd, is: Degraded, because: "Unschedulable: etcd-2"}
  - {expect: rsm/etcd, has: {status: {replacement: null}}, for: 10m}
  - {addNode: node-4, zone: zone-3}
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*, delete pvc/*], equals: []}
