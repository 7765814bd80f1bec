description: The budget goes while one of the user's covers the pods, since two would refuse every eviction, and when it is turned off.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - expect: pdb/etcd
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: mine}
      spec: {minAvailable: 3, selector: {matchLabels: {app: etcd}}}
  - {expect: pdb/etcd, is: gone}
  - expect: pdb/mine
  - delete: pdb/mine
  - expect: pdb/etcd
  - patch: rsm/etcd
    with: {spec: {podDisruptionBudget: {enabled: false}}}
  - {expect: pdb, count: 0, for: 1m}
  - {expect: rsm/etcd, is: Ready}
