description: Pods get the new agent only when their template changes, and not when the group grows.
flags: {rsm: [--agent-image, "agent:1"]}
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, membershipReconfiguration: null}}
  - {expect: rsm/etcd, is: Ready}
  - upgrade: {rsm: [--agent-image, "agent:2"]}
  - {expect: quiet, for: 1m}
  - patch: rsm/etcd
    with: {spec: {replicas: 2}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: pods, count: 2, has: {spec: {containers: [image: "agent:1"]}}}
  - {expect: history, of: [delete pod/*], equals: []}
  - patch: rsm/etcd
    with: {spec: {template: {metadata: {annotations: {restarted: once}}}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: pods, count: 2, has: {spec: {containers: [image: "agent:2"]}}}
