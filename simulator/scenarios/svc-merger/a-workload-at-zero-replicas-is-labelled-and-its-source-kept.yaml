description: >
  With no ready pod the source stays. The template is labelled all the same, so its pods join when they come.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: deployment/blue
    with: {spec: {replicas: 0}}
  - {expect: pods, count: 2}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: not Ready
    because: NoReadyEndpoints
    has: {status: {sources: [{state: Waiting, reason: NoReadyPods}]}}
    for: 10m
  - expect: deployment/blue
    has: {spec: {template: {metadata: {labels: {merge.newproj.controller.proj/web: "true"}}}}}
  - patch: deployment/blue
    with: {spec: {replicas: 2}}
  - expect: svcmergerobj/web
    is: Merged
