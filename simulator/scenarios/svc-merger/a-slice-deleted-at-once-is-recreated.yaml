description: A slice is deleted as soon as it has served. If its watch was cut meanwhile, the cache never held it.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - wait: 100ms
  - delete: endpointslices
    labels: {kubernetes.io/service-name: web}
  - expect: service/web
    routesTo: [blue-*, blue-*]
