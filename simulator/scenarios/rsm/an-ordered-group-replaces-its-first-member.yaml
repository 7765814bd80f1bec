description: >
  An OrderedReady StatefulSet would not create a pod while a lower one is down, so that rebuild is refused. The lower
  one is replaced.
flags: {rsm: [--replace-after-seconds=10]}
steps:
  - inject: local-volumes
  - {addNode: node-4}
  - {addNode: node-5, zone: zone-2}
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 1, podManagementPolicy: OrderedReady}}
  - {expect: rsm/etcd, is: Ready}
  - {patch: rsm/etcd, with: {spec: {replicas: 5}}}
  - {expect: rsm/etcd, is: Ready}
  - {inject: node-failure, into: pod/etcd-0}
  - {expect: pod/etcd-0, is: not Ready}
  - {patch: rsm/etcd, with: {metadata: {annotations: {quorate.dev/rebuild: etcd-3}}}}
  - {expect: rsm/etcd, has: {status: {replacement: {phase: Refused, message: "*OrderedReady*etcd-0 is not Ready"}}}}
  - {inject: out-of-service, into: pod/etcd-0}
  - {expect: rsm/etcd, has: {status: {replacement: {pod: etcd-0, phase: Succeeded}}}}
  - {expect: rsm/etcd, is: Ready}
