description: >
  One selector cannot serve two target ports. Nothing is labelled or deleted, and the port stays, until they agree.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: service/green
    with: {spec: {ports: [{name: http, port: 80, targetPort: 9090}]}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: PortMismatch*blue has http, green has 9090
    for: 5m
  - expect: service/web
    has: {spec: {ports: [{targetPort: http}]}}
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - {expect: events, where: {reason: PortMismatch}, count: 1}
  - patch: service/green
    with: {spec: {ports: [{name: http, port: 80, targetPort: http}]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [blue-*, blue-*, green-*, green-*]
