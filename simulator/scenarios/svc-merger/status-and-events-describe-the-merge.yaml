description: The status holds each source's state and snapshot, and Events mark the transitions, once each.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [green, blue]}}
  - expect: svcmergerobj/web
    is: Merged
    has:
      metadata: {finalizers: [newproj.controller.proj/restore]}
      status:
        observedGeneration: 1
        serviceName: web
        readyEndpoints: 4
        sources:
          - {name: blue, state: Deleted, readyEndpoints: 2, snapshot: {uid: "*", spec: {selector: {app: blue}}}}
          - {name: green, state: Deleted, readyEndpoints: 2}
  - expect: endpointslices
    labels: {kubernetes.io/service-name: web, endpointslice.kubernetes.io/managed-by: svc-merger.newproj.controller.proj}
    count: 2
    has:
      metadata: {ownerReferences: [{kind: Service, name: web, controller: true}]}
      endpoints: [{nodeName: node-*, targetRef: {kind: Pod}, conditions: {ready: true, serving: true, terminating: false}}]
  - patch: svcmergerobj/web
    with: {spec: {services: []}}
  - expect: svcmergerobj/web
    is: not Ready
    because: NoSources
    has: {status: {readyEndpoints: 0, sources: []}}
  - expect: service/web
    routesTo: []
  - wait: 5m
  - {expect: events, where: {involvedObject: {kind: SvcMergerObj}}, count: 5}
  - {expect: events, where: {reason: ServiceCreated}, count: 1}
  - {expect: events, where: {reason: SourceDeleted}, count: 2}
  - {expect: events, where: {reason: SourceRestored}, count: 2}
