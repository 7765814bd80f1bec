description: >
  The slices get a new port name before the Service does, and keep the old one for as long as the Service refuses the
  change.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {type: NodePort, ports: [{name: www, port: 80, nodePort: 1}]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: Refused*nodePort
  - delete: pods
  - wait: 1m
  - expect: endpointslices
    labels: {kubernetes.io/service-name: web}
    count: 1
    has: {ports: [{name: http, port: 8080}, {name: www, port: 8080}]}
  - expect: service/web
    routesTo: [blue-*, blue-*]

  - patch: svcmergerobj/web
    with: {spec: {ports: [{name: www, port: 80}]}}
  - expect: svcmergerobj/web
    is: Merged
  - {expect: endpointslices, where: {ports: [{name: http, port: 8080}]}, count: 0}
  - expect: service/web
    routesTo: [blue-*, blue-*]
