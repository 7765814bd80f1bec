description: >
  One source was re-applied, and other Services took the other's node port and cluster IP. The first is left alone,
  and the second gets new addresses and a Warning.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: shop}
      spec: {type: NodePort, clusterIP: 10.96.200.77, selector: {app: green}, ports: [{port: 80, targetPort: http, nodePort: 30077}]}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [blue, shop]}}
  - expect: svcmergerobj/web
    is: Merged
  - inject: operator-down
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: blue, labels: {mine: again}}, spec: {ports: [{port: 1}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: squatter}, spec: {type: NodePort, clusterIP: 10.96.200.77, ports: [{port: 1, nodePort: 30077}]}}
  - delete: svcmergerobj/web
  - heal: operator-down
  - {expect: svcmergerobj/web, is: gone}
  - expect: service/blue
    has: {metadata: {labels: {mine: again}}, spec: {selector: null}}
  - expect: service/shop
    has: {spec: {type: NodePort, selector: {app: green}}}
  - expect: events
    where: {reason: AddressChanged}
    count: 1
    has: {type: Warning, message: "shop*cluster IP 10.96.200.77 and node port 30077*"}
