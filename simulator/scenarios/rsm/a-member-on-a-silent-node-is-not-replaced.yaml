description: >
  A node is silent for an hour. The status names it and the remedy, an update waits for it, and its member keeps its
  PVC.
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-failure, into: pod/etcd-2}
  - {expect: rsm/etcd, has: {status: {serving: 2/3}}, within: 35s}
  - {expect: rsm/etcd, is: Degraded, because: "NodeNotReady: etcd-2: node node-3 is not Ready*out-of-service", within: 50s}
  - {expect: rsm/etcd, is: Available, within: 0s}
  - {patch: rsm/etcd, with: {spec: {template: {metadata: {annotations: {release: "2"}}}}}}
  - {expect: rsm/etcd, is: Progressing, because: "Updating: *etcd-2: node node-3 is not Ready*delete its Node"}
  - {expect: pod/etcd-2, has: {metadata: {deletionTimestamp: "*"}}}
  - {expect: quiet, for: 1h}
  - {expect: history, of: [create job/*, delete pvc/*, delete pod/etcd-0, delete pod/etcd-1], equals: []}
  - {expect: rsm/etcd, has: {status: {replacement: null}}}
  - heal: node-failure
  - {expect: rsm/etcd, is: Ready}
