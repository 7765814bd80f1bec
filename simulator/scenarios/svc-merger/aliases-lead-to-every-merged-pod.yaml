description: The sources' old names lead to all the merged pods, and then to their own again. No source is written to.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {sources: Alias, services: [blue, green]}}
  - {expect: svcmergerobj/web, is: Merged, has: {status: {sources: [{name: blue, state: Aliased}, {name: green, state: Aliased}]}}}
  - {expect: service/blue, routesTo: [blue-*, blue-*, green-*, green-*]}
  - {expect: service/green, routesTo: [blue-*, blue-*, green-*, green-*]}
  - {expect: endpointslices, where: {metadata: {name: blue.web-*}}, has: {ports: [{port: 9090}]}}
  - {expect: quiet, for: 10m}

  - say: Blue's name goes on working without blue's pods.
  - {patch: deployment/blue, with: {spec: {replicas: 0}}}
  - {expect: service/blue, routesTo: [green-*, green-*]}
  - {expect: service/green, routesTo: [green-*, green-*]}
  - {patch: deployment/blue, with: {spec: {replicas: 2}}}
  - {expect: service/green, routesTo: [blue-*, blue-*, green-*, green-*]}

  - say: A source that leaves the list leads to its own pods again, and so do all once the merge is deleted.
  - {patch: svcmergerobj/web, with: {spec: {services: [green]}}}
  - {expect: service/blue, routesTo: [blue-*, blue-*]}
  - {expect: service/green, routesTo: [green-*, green-*]}
  - {patch: svcmergerobj/web, with: {spec: {services: [blue, green]}}}
  - {expect: service/blue, routesTo: [blue-*, blue-*, green-*, green-*]}
  - delete: svcmergerobj/web
  - {expect: svcmergerobj/web, is: gone}
  - {expect: service/blue, routesTo: [blue-*, blue-*]}
  - {expect: service/green, routesTo: [green-*, green-*]}
  - {expect: history, of: [update service/blue, update service/green, delete service/*], equals: [delete service/web]}
