description: >
  A request for a pod that is no member, for one that the quorum needs, for one on a silent node and for the only
  copy are each refused with the reason.
steps:
  - inject: local-volumes
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-7}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Refused, message: '"etcd-7" is not one of*'}}}}
  - {inject: node-failure, into: pod/etcd-2}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-1}}}}
  - expect: rsm/etcd
    has: {status: {replacement: {pod: etcd-1, phase: Refused, message: "*no majority; not healthy: etcd-2"}}}
  - {expect: pod/etcd-2, is: not Ready}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-2}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Refused, message: "*it may still run on node node-3*"}}}}
  - heal: node-failure
  - {patch: rsm/etcd, with: {spec: {replicas: 1}}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-0}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Refused, message: "*it has the only copy of the data"}}}}
  - {expect: history, of: [delete pvc/*], equals: []}
