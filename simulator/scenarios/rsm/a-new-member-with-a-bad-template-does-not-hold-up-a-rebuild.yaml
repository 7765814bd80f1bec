description: A rebuilt member joins after the new one, whose pod has an image that has been corrected since.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: missing-image, into: "etcd:absent"}
  - patch: rsm/etcd
    with:
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "etcd:absent"}
      - {op: replace, path: /spec/replicas, value: 4}
  - {expect: rsm/etcd, is: Degraded, because: ImagePullFailed}
  - {inject: slow-action, into: member-leave}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-1}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Leaving}}}}
  - {patch: rsm/etcd, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "quorate.invalid/etcd:3.5"}]}
  - heal: slow-action
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3]}}
