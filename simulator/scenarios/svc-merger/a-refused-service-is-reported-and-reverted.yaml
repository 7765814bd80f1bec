description: >
  The API server refuses a node port out of range. The merge says so and goes on serving, and reverting recovers.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {type: NodePort, services: [blue, green], ports: [{name: http, port: 80, nodePort: 1}]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: Refused*nodePort
  - expect: service/web
    routesTo: [blue-*, blue-*, green-*, green-*]
  - expect: service/green
    for: 1m
  - patch: svcmergerobj/web
    with: {spec: {type: ClusterIP, services: [blue], ports: [{name: http, port: 80}]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [blue-*, blue-*]
