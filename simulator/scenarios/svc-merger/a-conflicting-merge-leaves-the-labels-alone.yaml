description: A second merge wants the same Service name. Deleting it takes nothing from the first.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: Merged
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {metadata: {name: rival}, spec: {strategy: PodLabels, services: [green]}}
  - {expect: svcmergerobj/rival, is: not Merged, because: NameTaken}
  - wait: 1m
  - {expect: history, of: [delete service/*], equals: [delete service/blue]}
  - delete: svcmergerobj/rival
  - {expect: svcmergerobj/rival, is: gone}
  - {expect: history, of: ["* deployment/*", delete service/*], equals: [], for: 1m}
