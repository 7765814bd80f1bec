description: >
  The leader, which has ordinal 0, hands over before it leaves. No eviction is allowed until it is back, and a second
  request is refused.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: slow-action, into: member-leave}
  - {inject: slow-action, into: promote}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-0}}}}
  - {expect: rsm/etcd, is: Progressing, because: "Replacing: etcd-0 is being replaced*Job etcd-1-0-member-leave"}
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 0}}}
  - {evict: pod/etcd-2, refused: disruption budget}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-2}}}}
  - {expect: events, where: {reason: ReplacementRefused, message: "etcd-2 is not rebuilt, because etcd-0*"}}
  - heal: slow-action
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-0, phase: Succeeded}}}}
  - {expect: group/etcd, has: {leader: etcd-1, voters: [etcd-0, etcd-1, etcd-2], failovers: 0}}
  - {expect: history, of: [delete pvc/*], equals: [delete pvc/data-etcd-0]}
  - {expect: pdb/etcd, has: {status: {disruptionsAllowed: 1}}}
