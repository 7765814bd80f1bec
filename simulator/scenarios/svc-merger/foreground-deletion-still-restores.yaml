description: The merged Service may go first. It is not made again, and the sources come back.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - inject: operator-down
  - delete: svcmergerobj/web
    cascade: foreground
  - {expect: service/web, is: gone}
  - heal: operator-down
  - {expect: svcmergerobj/web, is: gone}
  - expect: service/blue
    routesTo: [blue-*, blue-*]
  - {expect: history, of: [create service/web], equals: [create service/web]}
