description: The same holds when templates are labelled.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - inject: operator-crash-loop
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels, services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {services: [green]}}
  - expect: service/web
    routesTo: [green-*, green-*]
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: service/blue
    routesTo: [blue-*, blue-*]
  - expect: service/green
    routesTo: [green-*, green-*]
  - expect: deployments
    has: {spec: {template: {metadata: {labels: {merge.newproj.controller.proj/web: null}}}}}
