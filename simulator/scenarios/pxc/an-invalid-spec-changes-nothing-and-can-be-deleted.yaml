description: The reason goes to status, the running cluster is left as it is, and the finalizers still run.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {metadata: {finalizers: [delete-pxc-pvc]}, spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {size: 2, configuration: "[mysqld]\ninnodb_buffer_pool_size={{containerMemoryLimit}}\n"}}}
  - expect: pxc/db
    is: error
    because: configuration
  - expect: statefulset/db-pxc
    has: {spec: {replicas: 1}}
  - delete: pxc/db
  - expect: pxc/db
    is: gone
  - expect: pvc
    is: gone
