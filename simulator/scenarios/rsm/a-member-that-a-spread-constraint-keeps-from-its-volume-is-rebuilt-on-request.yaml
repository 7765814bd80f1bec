description: >
  Two members have their volumes on one node, and then an empty node joins. The example's spread constraint now keeps
  a restarted member from its volume. The status says so, and a rebuild moves the member.
steps:
  - inject: local-volumes
  - {apply: ../../../operators/rsm/examples/etcd.yaml, with: {spec: {replicas: 4}}}
  - {expect: rsm/etcd, is: Ready}
  - {addNode: node-4, zone: zone-1}
  - delete: pod/etcd-3
  - {expect: rsm/etcd, has: {status: {conditions: [{type: Degraded, message: "etcd-3*spread constraints*"}]}}}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-3}}}}
  - {expect: rsm/etcd, is: Ready, within: 5m}
  - {expect: pod/etcd-3, has: {spec: {nodeName: node-4}}}
  - {expect: group/etcd, has: {hasLostWrites: false}}
