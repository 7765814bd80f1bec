description: Every write to a ConfigMap gets a 500. Degraded names the write, and the status goes on following the pods.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: failing-writes, into: configmaps}
  - {patch: configmap/etcd-rsm-env, with: {data: {EXTRA: "1"}, metadata: {annotations: {quorate.dev/applied-hash: x}}}}
  - {expect: rsm/etcd, is: Degraded, because: "could not apply ConfigMap etcd-rsm-env"}
  - {inject: node-failure, into: pod/etcd-2}
  - {expect: rsm/etcd, is: not Ready, has: {status: {readyReplicas: 2}}}
  - heal: node-failure
  - heal: failing-writes
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, is: not Degraded}
