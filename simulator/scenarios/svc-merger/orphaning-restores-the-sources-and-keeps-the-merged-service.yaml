description: Deleting with the orphan policy leaves the merged Service, and the labels that it selects.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: Merged
  - delete: svcmergerobj/web
    cascade: orphan
  - {expect: svcmergerobj/web, is: gone}
  - wait: 2m
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - expect: service/blue
    routesTo: [blue-*, blue-*]
