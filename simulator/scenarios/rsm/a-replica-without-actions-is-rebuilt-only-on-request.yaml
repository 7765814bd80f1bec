description: >
  With no membership actions, a lost replica is replaced only when a person asks. The primary is never rebuilt.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with:
      spec:
        membershipReconfiguration: null
        roles: [{name: primary, isLeader: true}, {name: replica, accessMode: Readonly, canVote: false}]
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-0}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Refused, message: "*it leads*"}}}}
  - {inject: node-loss, into: pod/etcd-2}
  - {expect: rsm/etcd, is: Degraded, because: "VolumeLost: *annotate this resource with quorate.dev/rebuild=etcd-2", for: 5m}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-2}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-2, phase: Succeeded}}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*, delete pvc/*], equals: [delete pvc/data-etcd-2]}
