description: >
  The StatefulSet cannot create any pod.
steps:
  - {inject: exhausted-quota, into: pods}
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Degraded, because: "PodNotCreated: *exceeded quota", within: 30s}
  - {expect: rsm/etcd, has: {status: {serving: 0/3, members: [{name: etcd-0, state: Missing}]}}}
  - heal: exhausted-quota
  - {expect: rsm/etcd, is: Ready, within: 20m}
