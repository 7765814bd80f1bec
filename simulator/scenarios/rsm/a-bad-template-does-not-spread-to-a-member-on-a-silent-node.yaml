description: >
  An update halts on a bad image, and then the node of another member is cut from the control plane. That member still
  carries the quorum, so it keeps its pod however long it looks down.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  # Kubernetes itself would otherwise evict the pod after five minutes.
  - {patch: rsm/etcd, with: {spec: {template: {spec: {tolerations: [{operator: Exists}]}}}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: broken-image, into: "etcd:broken"}
  - {inject: hang, into: pod/etcd-1}
  - {patch: rsm/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]}
  - {expect: pod/etcd-1, has: {spec: {containers: [image: "etcd:broken"]}}}
  - {inject: partition, into: pod/etcd-2, from: [control-plane]}
  - wait: 15m
  - heal: partition
  - {expect: rsm/etcd, is: Available}
  - {expect: pod/etcd-2, has: {metadata: {deletionTimestamp: null}, spec: {containers: [image: "quorate.invalid/etcd:3.5"]}}}
