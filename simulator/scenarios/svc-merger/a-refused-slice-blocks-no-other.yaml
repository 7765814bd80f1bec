description: A quota refuses the new source's slice. The other source's endpoints still follow its pods.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - inject: exhausted-quota
    into: endpointslices
  - patch: svcmergerobj/web
    with: {spec: {services: [blue, green]}}
  - patch: deployment/blue
    with: {spec: {replicas: 1}}
  - expect: service/web
    routesTo: [blue-*]
  - expect: svcmergerobj/web
    has: {status: {sources: [{name: green, state: Waiting, reason: PodsNotServed}]}}
  - heal: exhausted-quota
  - expect: svcmergerobj/web
    is: Merged
