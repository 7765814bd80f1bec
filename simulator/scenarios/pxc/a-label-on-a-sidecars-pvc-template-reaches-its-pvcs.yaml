description: A chart's version label changes at each upgrade. It goes to the PVCs, and is no fault.
steps:
  - apply: ../../manifests/pxc.yaml
    with:
      spec:
        pxc:
          sidecarPVCs: [{metadata: {name: logs, labels: {chart: one}}, spec: &claim {resources: {requests: {storage: 1Gi}}}}]
  - {expect: pxc/db, is: Ready}
  - patch: pxc/db
    with: {spec: {pxc: {sidecarPVCs: [{metadata: {name: logs, labels: {chart: two}}, spec: *claim}]}}}
  - {expect: pvc, where: {metadata: {labels: {chart: two}}}, count: 3}
  - {expect: pxc/db, is: Ready, for: 1m}
