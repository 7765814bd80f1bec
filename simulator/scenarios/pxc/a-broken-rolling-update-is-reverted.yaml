description: Under RollingUpdate, too, a spec that cannot run is undone by reverting it.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {updateStrategy: RollingUpdate}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {nodeSelector: {nowhere: "true"}}}}
  - expect: pod/db-pxc-2
    has: {status: {conditions: [{reason: Unschedulable}]}}
  - patch: pxc/db
    with: {spec: {pxc: {nodeSelector: null}}}
  - expect: pxc/db
    is: ready
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], outages: 0}
