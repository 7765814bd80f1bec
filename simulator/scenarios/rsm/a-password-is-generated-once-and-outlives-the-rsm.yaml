description: A new group gets a password. It stays when the RSM is deleted, and a new RSM of that name starts with it.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: secret/etcd-password, has: {metadata: {ownerReferences: null}, data: {password: "????????????????????????????????????????????"}}}
  - delete: rsm/etcd
  - {expect: pods, count: 0}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1}}
  - {expect: rsm/etcd, is: Ready}
  - expect: history
    of: [create secret/*, update secret/*, delete secret/*]
    equals: [create secret/etcd-password]
