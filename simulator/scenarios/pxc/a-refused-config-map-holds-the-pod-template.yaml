description: A quota refuses the ConfigMap. No pod restarts without its configuration, while scaling and recovery go on.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 2}}}
  - {expect: pxc/db, is: ready}
  - {inject: exhausted-quota, into: configmaps}
  - patch: pxc/db
    with: {spec: {pxc: {configuration: "[mysqld]\nback_log=50\n"}}}
  - {expect: pxc/db, is: error, because: "refused ConfigMap db-pxc*exceeded quota"}
  - wait: 1m
  - {expect: history, of: [delete pod/*], equals: []}

  - {patch: pxc/db, with: {spec: {pxc: {size: 3}}}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2]}}
  - {inject: crash, into: pods}
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], bootstraps: [db-pxc-0, db-pxc-0], hasLostWrites: false}
  - {expect: history, of: [delete pod/*], equals: []}

  - heal: exhausted-quota
  - {expect: pxc/db, is: ready, within: 10m}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-pxc-2, delete pod/db-pxc-1, delete pod/db-pxc-0]}
