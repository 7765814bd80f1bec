description: >
  Caches that lack the operator's own writes neither withdraw a deleted source's pods nor take a restore for a re-
  creation.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - inject: slow-watches
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - {expect: service/blue, is: gone}
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - {expect: service/green, is: gone}
  - patch: svcmergerobj/web
    with: {spec: {services: [green]}}
  - expect: service/blue
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: svcmergerobj/web
    has: {status: {sources: [{name: blue, state: Deleted}, {name: green, state: Deleted}]}}
  - expect: quiet
    for: 1m
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - {expect: services, count: 2}
