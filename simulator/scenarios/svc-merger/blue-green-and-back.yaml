description: Two Services are merged, the list is edited, and the merge is rolled back. No pod restarts.
steps:
  - say: Blue and green each have a Service, and listen on different ports.
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}

  - say: Merge blue into the Service web. Blue is deleted once web serves its pods.
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - expect: service/blue
    is: gone

  - say: Add green.
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [blue-*, blue-*, green-*, green-*]

  - say: Take blue off the list. It is restored before its pods are withdrawn.
  - patch: svcmergerobj/web
    with: {spec: {services: [green]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [green-*, green-*]
  - expect: service/blue
    routesTo: [blue-*, blue-*]

  - say: A settled merge costs the API server no writes.
  - expect: quiet
    for: 10m

  - say: Delete the merge. Green comes back, and then web goes.
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: service/green
    routesTo: [green-*, green-*]
  - expect: history
    of: [create service/*, delete service/*, delete pod/*]
    equals:
      - create service/blue
      - create service/green
      - create service/web
      - delete service/blue
      - delete service/green
      - create service/blue
      - create service/green
      - delete service/web
