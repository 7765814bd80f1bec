description: >
  Two of five nodes are deleted. Each member joins again before the next one leaves, and an update waits for both.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - {addNode: node-4}
  - {addNode: node-5, zone: zone-2}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 5, membershipReconfiguration: {logSyncAction: null, promoteAction: null}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-loss, into: pod/etcd-1}
  - {inject: node-loss, into: pod/etcd-3}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Joining}}}, fleeting: true}
  - {patch: rsm/etcd, with: {spec: {template: {metadata: {annotations: {release: "2"}}}}}}
  - {expect: rsm/etcd, is: Ready, within: 10m}
  - {expect: group/etcd, has: {voters: [etcd-0, etcd-1, etcd-2, etcd-3, etcd-4], failovers: 0}}
  - expect: history
    of: [create job/*-member-*, delete pod/etcd-0]
    equals:
      - create job/*-1-member-leave
      - create job/*-1-member-join
      - create job/*-3-member-leave
      - create job/*-3-member-join
      - delete pod/etcd-0
