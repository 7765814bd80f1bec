description: A quota refuses the restore. The pods stay served, the merge stays, and it is tried again.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
  - inject: exhausted-quota
    into: services
  - patch: svcmergerobj/web
    with: {spec: {services: [green]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: "RestoreFailed: blue*exceeded quota"
    has: {status: {readyEndpoints: 4, sources: [{state: Restoring, reason: RestoreFailed, snapshot: {uid: "*"}}]}}
    for: 5m
  - {expect: events, where: {reason: RestoreFailed}, count: 1}
  - delete: svcmergerobj/web
  - expect: service/web
    routesTo: [blue-*, blue-*, green-*, green-*]
    for: 5m
  - heal: exhausted-quota
  - {expect: svcmergerobj/web, is: gone, within: 1m}
  - expect: service/blue
    routesTo: [blue-*, blue-*]
  - expect: service/green
    routesTo: [green-*, green-*]
