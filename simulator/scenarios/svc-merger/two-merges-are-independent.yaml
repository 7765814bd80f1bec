description: >
  Merges in one namespace, or of one name in two, keep their own sources and ports. A source that both list is kept.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - {apply: ../../../operators/svc-merger/examples/apps.yaml, namespace: other}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    namespace: other
    with: {spec: {services: [green]}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {metadata: {name: second}, spec: {serviceName: second, services: [green], ports: null}}
  - {expect: svcmergerobjs, count: 2, is: Merged}
  - {expect: svcmergerobj/web, namespace: other, is: Merged}
  - {expect: service/blue, namespace: other}
  - expect: service/second
    has: {spec: {ports: [{name: merged-service-port, port: 89}]}}
  - expect: service/second
    routesTo: [green-*, green-*]

  - say: Listing a source that the other has deleted brings it back, for both.
  - patch: svcmergerobj/second
    with: {spec: {services: [blue, green, web]}}
  - expect: svcmergerobjs
    has: {status: {sources: [{name: blue, state: Kept, reason: Shared}]}}
  - expect: svcmergerobj/second
    has: {status: {sources: [{name: web, state: Rejected, reason: AlreadyMerged}]}}
  - delete: svcmergerobj/second
  - expect: svcmergerobj/web
    has: {status: {sources: [{name: blue, state: Deleted}]}}
  - expect: service/green
    routesTo: [green-*, green-*]
