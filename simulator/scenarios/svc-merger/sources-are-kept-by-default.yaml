description: A merge that does not ask for its sources to be deleted leaves them in place, and so does its deletion.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {sources: null, services: [blue, green]}}
  - expect: svcmergerobj/web
    is: Merged
    has: {spec: {sources: Keep}, status: {sources: [{name: blue, state: Kept}, {name: green, state: Kept}]}}
    within: 30s
  - {expect: service/web, routesTo: [blue-*, blue-*, green-*, green-*]}
  - delete: svcmergerobj/web
  - {expect: service/web, is: gone}
  - {expect: history, of: [delete service/*], equals: [delete service/web]}
