description: A deleted source's Deployment rolls, and the merged Service always has a ready pod of it.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: deployment/blue
    with: {spec: {template: {metadata: {labels: {version: two}}}}}
  - expect: endpointslices
    labels: {kubernetes.io/service-name: web}
    has: {endpoints: [{conditions: {ready: false, serving: true, terminating: true}}]}
    fleeting: true
  - expect: svcmergerobj/web
    is: Ready
    within: 0s
    for: 1m
  - {expect: pods, labels: {app: blue}, count: 2, has: {metadata: {labels: {version: two}}}}
  - expect: service/web
    routesTo: [blue-*, blue-*]
