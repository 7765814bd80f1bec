description: A chart's version label changes at each upgrade. Labels and annotations go to the PVCs, and are no fault.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with:
      spec:
        volumeClaimTemplates:
          - metadata: {name: data, labels: {chart: one, old: "yes"}}
            spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - {expect: rsm/etcd, is: Ready}
  - patch: rsm/etcd
    with:
      spec:
        volumeClaimTemplates: [{metadata: {name: data, labels: {chart: two}, annotations: {backup: daily}}, spec: *claim}]
  - expect: pvc
    where: {metadata: {labels: {app: etcd, chart: two, old: null}, annotations: {backup: daily}}}
    count: 3
  - {expect: rsm/etcd, is: Ready, for: 1m}
