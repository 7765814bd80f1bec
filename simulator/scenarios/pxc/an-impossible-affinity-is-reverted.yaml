description: An affinity that no node satisfies is named in status. Once it is reverted, the cluster heals by itself.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, haproxy: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with:
      spec:
        pxc:
          affinity:
            advanced:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [matchExpressions: [{key: nowhere, operator: Exists}]]
  - expect: pxc/db
    is: initializing
    because: affinity
  - patch: pxc/db
    with: {spec: {pxc: {affinity: {advanced: null}}}}
  - expect: pxc/db
    is: ready
  - expect: galera/db
    has: {primary: [db-pxc-0, db-pxc-1, db-pxc-2], outages: 0}
