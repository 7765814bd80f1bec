description: Merging, editing and rolling back reach the same end though the operator never survives a write.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - inject: operator-crash-loop
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {services: [green]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: svcmergerobj/web
    has: {status: {sources: [{name: green, state: Deleted, recreated: null}]}}
  - expect: service/web
    routesTo: [green-*, green-*]
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: service/blue
    routesTo: [blue-*, blue-*]
  - expect: service/green
    routesTo: [green-*, green-*]
  - {expect: service/web, is: gone}
  - {expect: events, where: {type: Warning, involvedObject: {kind: SvcMergerObj}}, count: 0}
