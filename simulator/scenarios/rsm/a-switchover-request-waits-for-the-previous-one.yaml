description: A request that is made again while its Job runs is answered afterwards, and moves nothing a second time.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - {expect: rsm/etcd, is: Ready}
  - {inject: slow-action, into: switchover}
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-1}}}
  - expect: jobs
  - patch: rsm/etcd
    with: {metadata: {annotations: {quorate.dev/switchover: etcd-1}}}
  - wait: 5s
  - heal: slow-action
  - expect: rsm/etcd
    has: {status: {switchover: {phase: Succeeded, message: etcd-1 already leads}}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: history, of: [create job/*], equals: [create job/etcd-1-0-switchover], for: 1m}
