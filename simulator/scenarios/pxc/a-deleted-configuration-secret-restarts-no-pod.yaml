description: The user's own configuration is deleted, as a GitOps prune would. The pods keep it until the user says otherwise.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-pxc}, stringData: {my.cnf: "[mysqld]\nmax_connections=77\n"}}
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 2}}}}
  - {expect: pxc/db, is: ready}
  - delete: secret/db-pxc
  - {expect: history, of: [delete pod/*], equals: [], for: 1m}
  - {expect: pxc/db, is: error, because: "Secret db-pxc held the pods' configuration and is gone"}
  - {patch: statefulset/db-pxc, with: {metadata: {annotations: {pxc.quorate.dev/user-configuration: null}}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-pxc-1, delete pod/db-pxc-0]}
  - {expect: pxc/db, is: ready}
