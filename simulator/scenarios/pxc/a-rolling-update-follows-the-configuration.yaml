description: Under RollingUpdate a new configuration makes Kubernetes replace the pods, and emptying it removes its ConfigMap.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {updateStrategy: RollingUpdate, pxc: {size: 2, configuration: "[mysqld]\nback_log=50\n"}}}
  - expect: pxc/db
    is: ready
  - expect: configmap/db-pxc
  - patch: pxc/db
    with: {spec: {pxc: {configuration: null}}}
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-pxc-1, delete pod/db-pxc-0]
  - expect: pxc/db
    is: ready
  - expect: configmap/db-pxc
    is: gone
  - expect: galera/db
    has: {outages: 0}
