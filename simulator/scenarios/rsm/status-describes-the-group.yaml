description: A ready RSM mirrors its StatefulSet, lists its members with the leader first, and tells them to its pods.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
  - expect: rsm/etcd
    is: Ready
  - expect: rsm/etcd
    has:
      metadata: {finalizers: [rsm.workloads.kubeblocks.io/finalizer]}
      status:
        observedGeneration: 1
        currentGeneration: 1
        replicas: 3
        readyReplicas: 3
        updatedReplicas: 3
        updateRevision: etcd-*
        initReplicas: 3
        readyInitReplicas: 3
        membership: {members: 3, operation: null}
        membersStatus:
          - {podName: etcd-0, role: {name: leader, isLeader: true}}
          - {podName: etcd-2, role: {name: follower}}
          - {podName: etcd-1, role: {name: follower}}
  - expect: rsm/etcd
    is: not Progressing
  - expect: pod/etcd-0
    has: {metadata: {labels: {kubeblocks.io/role: leader, rsm.workloads.kubeblocks.io/access-mode: ReadWrite}}}
  - expect: configmap/etcd-rsm-env
    has: {data: {KB_RSM_LEADER: etcd-0, KB_RSM_FOLLOWERS: "etcd-2,etcd-1", KB_RSM_INITIALIZED: "true"}}
  - expect: history
    of: [create service/*, create configmap/*, create statefulset/*, create job/*]
    equals: [create service/etcd-headless, create service/etcd, create configmap/etcd-rsm-env, create statefulset/etcd]
