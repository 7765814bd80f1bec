description: A Galera cluster behind HAProxy survives the loss of its writer, and then of all its nodes.
steps:
  - say: Three nodes start empty. The operator tells one to bootstrap, and the others copy from it.
  - apply: ../../../operators/pxc/examples/cluster.yaml
  - expect: pxc/db
    is: ready
  - expect: galera/db
    has: {writer: db-pxc-0, tls: true}

  - say: The writer dies. The other two keep their quorum, and HAProxy moves to the highest.
  - inject: unschedulable
    into: pod/db-pxc-0
  - inject: crash
    into: pod/db-pxc-0
  - delete: pod/db-pxc-0
  - expect: galera/db
    has: {writer: db-pxc-2}
    within: 10s
  - wait: 10s

  - say: The other two die as well. No node starts a cluster by itself.
  - inject: crash
    into: pod/db-pxc-1
  - inject: crash
    into: pod/db-pxc-2
  - heal: unschedulable
  - expect: galera/db
    has: {primary: []}

  - say: Once all three have told their positions, the operator picks one with every write.
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-1], hasLostWrites: false}
  - expect: pxc/db
    is: ready
