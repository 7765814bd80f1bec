description: >
  A byte-order mark is dropped and the header is supplied. Options that YAML's `>` has put on the header's line are
  refused before any pod restarts, whether they are in the spec or in the user's own Secret.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 1, configuration: "\uFEFFmax_connections=77\n"}}}}
  - {expect: pxc/db, is: ready}
  - {expect: configmap/db-pxc, has: {data: {init.cnf: "[mysqld]\nmax_connections=77\n"}}}
  - patch: pxc/db
    with:
      spec:
        pxc:
          configuration: &folded >
            [mysqld]
            max_connections=77
            lower_case_table_names=1
  - {expect: pxc/db, is: error, because: "spec.pxc.configuration: line 1"}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "max_connections=77\n"}}}}
  - {expect: pxc/db, is: ready}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-pxc}, stringData: {my.cnf: *folded}}
  - {expect: pxc/db, is: error, because: "key my.cnf of Secret db-pxc: line 1"}
  - {expect: history, of: [delete pod/*], equals: [], for: 30s}
