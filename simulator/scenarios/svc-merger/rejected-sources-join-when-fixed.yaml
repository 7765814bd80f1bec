description: Sources that are missing, selectorless or an ExternalName add nothing and hold nobody up.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: bare}, spec: {ports: [{port: 80, targetPort: http}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: example.com}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [alias, bare, missing], strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: not Ready
    because: "NoSources: *alias is an ExternalName"
    for: 1m
  - {expect: service/web, is: gone}
  - patch: svcmergerobj/web
    with: {spec: {services: [alias, bare, blue, missing]}}
  - expect: svcmergerobj/web
    has: {status: {sources: [{reason: ExternalName}, {reason: Selectorless}, {state: Deleted}, {reason: NotFound}]}}
  - expect: svcmergerobj/web
    is: not Merged
    because: SourceRejected*bare has no selector; give it one
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - {expect: events, where: {reason: SourceRejected}, count: 3}
  - expect: history
    of: [delete pod/green-*]
    equals: []
  - patch: service/bare
    with: {spec: {selector: {app: green}}}
  - expect: service/web
    routesTo: [blue-*, blue-*, green-*, green-*]
