description: The operator is down through two edits and a restart of the pods. The end state is right.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - inject: operator-down
  - patch: svcmergerobj/web
    with: {spec: {services: [], type: NodePort}}
  - patch: svcmergerobj/web
    with: {spec: {services: [green], type: ClusterIP}}
  - delete: pods
  - wait: 1m
  - heal: operator-down
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [green-*, green-*]
  - expect: service/blue
    routesTo: [blue-*, blue-*]
