description: A request names no member, and then a member that serves while another is down.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-haproxy-0}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Refused, message: "*is not one of*"}}}}
  - {inject: unschedulable, into: pod/db-pxc-2}
  - delete: pod/db-pxc-2
  - {expect: pxc/db, is: Degraded, because: Unschedulable}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-1}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Refused, message: "*another node is down*"}}}}
  - {expect: events, where: {type: Warning, reason: ReplacementRefused}, count: 2}
  - {expect: history, of: [delete pvc/*], equals: [], for: 1m}
