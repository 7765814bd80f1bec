description: The pods are spread by default, and status lists each with its role and node.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml}
  - expect: pxc/db
    is: Ready
    has:
      status:
        writer: db-pxc-0
        serving: 5/5
        members:
          - {name: db-pxc-0, role: writer, state: Serving, node: "node-?"}
          - {name: db-pxc-1, role: standby, state: Serving}
          - {name: db-pxc-2, role: standby, state: Serving}
          - {name: db-haproxy-0, role: proxy, state: Serving}
          - {name: db-haproxy-1, role: proxy, state: Serving}
  - {expect: pxc/db, is: Available}
  - {expect: pxc/db, is: Redundant}
  - {expect: pxc/db, is: not Degraded}
  - {expect: pxc/db, is: not Progressing}
  - {expect: quiet, for: 10m}
