description: The user's ConfigMap has the name that the operator needs for the spec's text, so deleting it is the way there.
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: db-pxc}, data: {my.cnf: "[mysqld]\nback_log=77\n"}}
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "[mysqld]\nback_log=88\n"}}}}
  - {expect: pxc/db, is: error, because: ConfigMap db-pxc exists}
  - delete: configmap/db-pxc
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-pxc-0]}
  - {expect: pxc/db, is: ready}
