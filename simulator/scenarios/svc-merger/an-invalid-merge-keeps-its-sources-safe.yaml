description: >
  What a laxer CRD lets in is reported with its field. Nothing changes meanwhile, and deleting it still restores.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: crd/svcmergerobjs.newproj.controller.proj
    with:
      - op: remove
        path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/ports/items/properties/targetPort/maximum
  - patch: svcmergerobj/web
    with: {spec: {services: [], ports: [{name: http, port: 80, targetPort: 70000}]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: "InvalidSpec: spec.ports[0].targetPort"
    has: {status: {sources: [{name: blue, state: Deleted}]}}
  - expect: quiet
    for: 1m
  - {expect: svcmergerobj/web, is: Available, within: 0s}
  - {expect: svcmergerobj/web, is: Degraded, because: InvalidSpec, within: 0s}
  - say: The endpoints are left as they are, so the merge stops serving once their pods have been replaced.
  - delete: pods
  - {expect: svcmergerobj/web, is: not Available, because: NoReadyEndpoints, within: 30s}
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: service/blue
    routesTo: [blue-*, blue-*]
