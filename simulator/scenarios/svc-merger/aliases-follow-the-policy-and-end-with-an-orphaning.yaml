description: Deleted sources come back as aliases. A headless one is left alone, and orphaning leaves no alias behind.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [blue, green]}}
  - {expect: service/green, is: gone}
  - {expect: service/blue, is: gone}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: blue}, ports: [{port: 80, targetPort: 8080}]}}
  - {patch: svcmergerobj/web, with: {spec: {sources: Alias, services: [blue, green, peers]}}}
  - {expect: svcmergerobj/web, is: Merged, has: {status: {sources: [{name: blue, state: Aliased}, {name: peers, state: Kept, reason: Headless}]}}}
  - {expect: service/blue, routesTo: [blue-*, blue-*, green-*, green-*]}
  - {expect: service/peers, routesTo: [blue-*, blue-*]}
  - {patch: svcmergerobj/web, with: {spec: {sources: Keep}}}
  - {expect: service/blue, routesTo: [blue-*, blue-*]}
  - {patch: svcmergerobj/web, with: {spec: {sources: Alias}}}
  - {expect: service/blue, routesTo: [blue-*, blue-*, green-*, green-*]}
  - {delete: svcmergerobj/web, cascade: orphan}
  - {expect: svcmergerobj/web, is: gone}
  - {expect: service/blue, routesTo: [blue-*, blue-*]}
  - {expect: service/web, routesTo: [blue-*, blue-*, green-*, green-*]}
