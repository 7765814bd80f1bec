description: >
  The spec drops a member that has left for its replacement. Its pod goes, and the group is Ready.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: unschedulable, into: pod/etcd-2}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-2}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Joining}}}}
  - {patch: rsm/etcd, with: {spec: {replicas: 2}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: rsm/etcd, has: {status: {serving: 2/2, replacement: {phase: Cancelled}, membership: {members: 2, left: null}}}}
  - {expect: pod/etcd-2, is: gone}
