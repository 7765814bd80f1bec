description: >
  A rebuilt member cannot join on a bad image. Scaling down and up again cancels the rebuild, but leaves the join open.
  Reverting the image still replaces the pod.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: broken-image, into: "etcd:broken"}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-2}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Leaving}}}}
  - {patch: rsm/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:broken"}]}
  - {expect: rsm/etcd, has: {status: {membership: {operation: {step: log-sync}}}}}
  - wait: 5s
  - {patch: rsm/etcd, with: {spec: {replicas: 2}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Cancelled}}}}
  - patch: rsm/etcd
    with:
      - {op: replace, path: /spec/replicas, value: 3}
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5"}
  - {expect: rsm/etcd, is: Ready, within: 5m}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2], hasLostWrites: false}}
