description: A source comes back with its labels, annotations, type, addresses and every other field, edits included.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - inject: exhausted-quota
    into: endpointslices
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: shop, labels: {team: a}, annotations: {note: b}}
      spec:
        type: NodePort
        clusterIP: 10.96.200.77
        sessionAffinity: ClientIP
        selector: {app: blue}
        ports: [{name: http, port: 8000, targetPort: http, nodePort: 30077, appProtocol: http}]
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [shop]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: Refused*exceeded quota
    has: {status: {sources: [{state: Waiting, reason: PodsNotServed}]}}
  - patch: service/shop
    with: {metadata: {labels: {edited: later}}}
  - heal: exhausted-quota
  - expect: service/shop
    is: gone
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: service/shop
    has:
      metadata: {labels: {team: a, edited: later}, annotations: {note: b}, ownerReferences: null}
      spec:
        type: NodePort
        clusterIP: 10.96.200.77
        sessionAffinity: ClientIP
        selector: {app: blue, name: null}
        ports: [{name: http, port: 8000, targetPort: http, nodePort: 30077, appProtocol: http}]
