description: initContainer.image still names Percona's operator, which lacks our agent. The status says so.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {initContainer: {image: "mirror.example/percona-xtradb-cluster-operator:1.19.0"}}}
  - {expect: pxc/db, has: {status: {message: ["spec.initContainer.image is Percona's operator*"]}}}
