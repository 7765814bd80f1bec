description: Every node loses power. Status says so while the pods are still Ready.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - wait: 1m
  - {inject: node-failure, into: pods}
  - {expect: pxc/db, is: not Available, because: NotAnswering, has: {status: {writer: null, serving: 0/3}}, within: 30s}
  - {expect: pxc/db, is: error, because: "is not Ready"}
  - heal: node-failure
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], hasLostWrites: false}}
