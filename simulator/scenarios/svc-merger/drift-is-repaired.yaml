description: Edits of the merged Service and of its slices are undone. Its addresses and other people's labels stay.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {type: NodePort, ports: [{name: http, port: 80, nodePort: 30080}]}}
  - expect: svcmergerobj/web
    is: Merged
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {type: NodePort}}
  - patch: service/web
    with:
      metadata: {labels: {theirs: kept, newproj.controller.proj/merged: null}, annotations: {theirs: kept}}
      spec: {type: LoadBalancer, selector: {app: none}, ports: [{name: http, port: 81, nodePort: 30080}, {name: more, port: 82}]}
  - expect: service/web
    has:
      metadata: {labels: {theirs: kept, newproj.controller.proj/merged: "true"}, annotations: {theirs: kept}}
      spec: {type: NodePort, selector: null, ports: [{name: http, port: 80, nodePort: 30080}]}
  - {expect: services, where: {spec: {ports: [{name: more}]}}, count: 0}
  - {expect: quiet, for: 10s}

  - patch: endpointslices
    labels: {endpointslice.kubernetes.io/managed-by: svc-merger.newproj.controller.proj}
    with: {metadata: {labels: null}, endpoints: [{addresses: [10.9.9.9]}]}
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - {expect: endpointslices, where: {endpoints: [{addresses: [10.9.9.9]}]}, count: 0}
  - delete: endpointslices
    labels: {kubernetes.io/service-name: web}
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - delete: service/web
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - expect: quiet
    for: 2m
