description: >
  A LoadBalancer and a headless Service are never deleted. One that somebody else deletes leaves the merge for good.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: service/blue
    with: {spec: {type: LoadBalancer}}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: green}, ports: [{port: 9090}]}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [blue, peers]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: svcmergerobj/web
    has: {status: {sources: [{state: Kept, reason: ExternalAddress, snapshot: null}, {state: Kept, reason: Headless}]}}
  - expect: service/web
    routesTo: [blue-*, blue-*, green-*, green-*]
  - {expect: events, where: {reason: SourceProtected}, count: 2, for: 1m}
  - delete: service/peers
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - {expect: service/peers, is: gone}
