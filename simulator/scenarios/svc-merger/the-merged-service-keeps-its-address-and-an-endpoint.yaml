description: >
  List blue, add green, remove blue. The merged Service is never made again, and blue's slice is untouched by green's
  arrival.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - expect: history
    of: [create service/web]
    equals: [create service/web]
  - patch: svcmergerobj/web
    with: {spec: {services: [green, blue]}}
  - expect: svcmergerobj/web
    is: Merged
  # Green's slice is made, and is annotated before green is deleted.
  - expect: history
    of: ["* endpointslice/web-*"]
    equals: [create endpointslice/web-455105bbad-0, update endpointslice/web-455105bbad-0]
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {services: [green]}}
  - expect: svcmergerobj/web
    is: Ready
    for: 1m
  - expect: history
    of: ["* endpointslice/web-*", create service/web, delete service/web]
    equals: [delete endpointslice/web-*]
