description: An edit of the ports that would drop one of a deleted source's restores it. Reverting deletes it again.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {ports: [{name: http, port: 80, targetPort: 7000}]}}
  - expect: svcmergerobj/web
    has: {status: {sources: [{state: Kept, reason: NotCovered, snapshot: null}]}}
  - expect: service/blue
    routesTo: [blue-*, blue-*]
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    has: {status: {sources: [{state: Deleted}]}}
  - expect: endpointslices
    labels: {kubernetes.io/service-name: web}
    count: 1
    has: {ports: [{port: 8080}]}
