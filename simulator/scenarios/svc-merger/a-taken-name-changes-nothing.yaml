description: A Service of the merged name exists. Nothing is labelled or deleted until it is gone.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: blue}, ports: [{name: http, port: 80, targetPort: http}]}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: not Ready
    because: NameTaken
    for: 5m
  - {expect: history, of: [delete */*, update service/*], equals: []}
  - {expect: events, where: {reason: NameTaken}, count: 1}
  - delete: service/web
  - expect: svcmergerobj/web
    is: Merged
