description: The example comes up with TLS behind its proxies, status describes it, and a settled cluster causes no write.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
  - expect: pxc/db
    is: ready
    has:
      status:
        host: db-haproxy.default
        size: 5
        ready: 5
        message: null
        pxc: {size: 3, ready: 3, status: ready, version: "11.8*", image: "quorate.invalid/mariadb-galera:11.8"}
        haproxy: {size: 2, ready: 2, status: ready}
        galera: {uuid: "*", members: 3, order: null}
        conditions: [{type: initializing, status: "False"}, {type: Ready, status: "True"}]
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0], writer: db-pxc-0, tls: true}
  - expect: service/db-haproxy
    routesTo: [db-haproxy-0, db-haproxy-1]
  - expect: service/db-haproxy-replicas
  - expect: poddisruptionbudgets
    count: 2
  - expect: quiet
    for: 2m
