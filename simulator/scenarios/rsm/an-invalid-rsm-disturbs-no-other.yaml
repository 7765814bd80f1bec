description: >
  An invalid RSM gets one Warning that names the field. Its children stay, its Service still follows the leader, other
  RSMs carry on, and it can be deleted.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - patch: rsm/etcd
    with: {spec: {replicas: 5, alternativeServices: [{metadata: {name: etcd-headless}}]}}
  - expect: rsm/etcd
    is: Degraded
    because: spec.alternativeServices[0].metadata.name
  - inject: election
    into: pod/etcd-2
  - expect: service/etcd
    routesTo: [etcd-2]
  - wait: 5s
  - expect: events
    where: {reason: InvalidSpec}
    count: 1
  - expect: statefulset/etcd
    has: {spec: {replicas: 3}}

  - say: One that cannot even be decoded does not stop the watch.
  - apply: ../../../operators/rsm/examples/etcd.yaml
    namespace: undecodable
    with: {spec: {service: {status: {loadBalancer: 5}}}}
  - expect: rsm/etcd
    namespace: undecodable
    is: Degraded
    because: spec.service.status.loadBalancer
  - apply: ../../../operators/rsm/examples/etcd.yaml
    namespace: sound
  - expect: rsm/etcd
    namespace: sound
    is: Ready
  - expect: quiet
    for: 2m

  - delete: rsm/etcd
  - expect: rsm/etcd
    is: gone
