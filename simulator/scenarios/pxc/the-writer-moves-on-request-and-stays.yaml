description: A switchover moves the writer. It stays there when node 0 returns, and an update moves it only once.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
  - {expect: pxc/db, is: Ready, for: 10s}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/switchover: db-pxc-7}}}}
  - {expect: pxc/db, has: {status: {writer: db-pxc-0, switchover: {phase: Refused}}}}
  - {patch: pxc/db, with: {metadata: {annotations: {quorate.dev/switchover: any}}}}
  - {expect: pxc/db, has: {metadata: {annotations: {quorate.dev/switchover: null}}, status: {writer: db-pxc-1, switchover: {phase: Succeeded}}}}
  - {patch: pxc/db, with: {spec: {pxc: {annotations: {restart: now}}}}}
  - {expect: pxc/db, is: Ready, has: {status: {writer: db-pxc-0}}}
  - {patch: pxc/db, with: {spec: {pxc: {annotations: {restart: again}}}}}
  - {expect: pxc/db, is: Ready, has: {status: {writer: db-pxc-2}}, for: 1m}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-pxc-2, delete pod/db-pxc-0, delete pod/db-pxc-1, delete pod/db-pxc-2, delete pod/db-pxc-1, delete pod/db-pxc-0]
  - {expect: galera/db, has: {writers: [db-pxc-0, db-pxc-1, db-pxc-0, db-pxc-2], outages: 0}}
