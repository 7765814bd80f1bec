description: >
  Somebody gives the merged Service a selector. It is removed, and the slice that Kubernetes made meanwhile is
  reported.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - inject: operator-down
  - patch: service/web
    with: {spec: {selector: {app: green}}}
  - wait: 5s
  - heal: operator-down
  - expect: svcmergerobj/web
    is: not Merged
    because: StaleSlice
    has: {status: {readyEndpoints: 2}}
  - delete: endpointslices
    labels: {kubernetes.io/service-name: web, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}
  - expect: svcmergerobj/web
    is: Merged
