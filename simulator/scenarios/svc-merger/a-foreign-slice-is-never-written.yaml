description: Somebody else's slice of the merged Service is left as it is.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply:
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: theirs, labels: {kubernetes.io/service-name: web}}
      addressType: IPv4
      endpoints: [{addresses: [10.9.9.9]}]
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - {expect: history, of: ["* endpointslice/theirs"], equals: [create endpointslice/theirs]}
