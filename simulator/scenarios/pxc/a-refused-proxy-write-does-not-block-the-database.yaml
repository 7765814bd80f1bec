description: A quota refuses the proxies' ConfigMap. The database's StatefulSet and pods do not need that, and are updated.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, pxc: {size: 2}, haproxy: {size: 1}}}
  - {expect: pxc/db, is: ready}
  - {inject: exhausted-quota, into: configmaps}
  - {patch: pxc/db, with: {spec: {haproxy: {configuration: "global\n  maxconn 77\n"}}}}
  - {expect: pxc/db, is: error, because: refused ConfigMap db-haproxy}
  - {inject: broken-image, into: "mariadb:broken"}
  - {patch: pxc/db, with: {spec: {updateStrategy: RollingUpdate, pxc: {image: "mariadb:broken"}}}}
  - {expect: galera/db, has: {primary: [db-pxc-0]}}
  - wait: 30s
  - {patch: pxc/db, with: {spec: {pxc: {image: "quorate.invalid/mariadb-galera:11.8"}}}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1]}}
