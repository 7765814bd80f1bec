description: They send no heartbeats and cannot be watched, so a silent proxy is left to Kubernetes. A rebuild works.
flags: {pxc: [--init-image, "agent:old"]}
steps:
  - {inject: old-agent, into: "agent:old"}
  - apply: ../../../operators/pxc/examples/cluster.yaml
  - {expect: pxc/db, is: Ready}
  - {expect: quiet, for: 2m}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/rebuild: db-pxc-1}}}}
  - {expect: pxc/db, has: {status: {replacement: {phase: Succeeded}}}}
  - {expect: pxc/db, is: Ready}
  - {inject: partition, into: pod/db-haproxy-1}
  - {expect: service/db-haproxy, routesTo: [db-haproxy-0, db-haproxy-1], for: 30s}
  - {expect: service/db-haproxy, routesTo: [db-haproxy-0]}
