description: A dynamic option is set on the running servers, and a misspelt one is refused before any pod stops.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "max-connections = 500"}}}}
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {variables: {db-pxc-0: {max_connections: "500"}, db-pxc-2: {max_connections: "500"}}}}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "max_connections=9\nmisspelt_option=1"}}}}
  - {expect: pxc/db, is: Degraded, because: "*misspelt_option is not an option*", for: 1m}
  - {expect: configmap/db-pxc, has: {data: {init.cnf: "[mysqld]\nmax-connections = 500"}}}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: null}}}}
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {variables: {db-pxc-1: {max_connections: DEFAULT}}}}
  - {expect: history, of: [delete pod/*], equals: []}
