description: >
  The highest pod cannot stop, because its node is silent. The others stop all the same, and the status names the node.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, podManagementPolicy: OrderedReady, membershipReconfiguration: {logSyncAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {replicas: 3}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-failure, into: pod/etcd-2}
  - {expect: rsm/etcd, is: not Redundant, because: "MembersDown: *etcd-2", within: 1m}
  - {patch: rsm/etcd, with: {spec: {replicas: 0}}}
  - {expect: pods, labels: {app: etcd}, count: 1}
  - {expect: rsm/etcd, is: not Ready, because: "etcd-2: node node-3 is not Ready", within: 10s}
  - heal: node-failure
  - {expect: rsm/etcd, is: Ready}
