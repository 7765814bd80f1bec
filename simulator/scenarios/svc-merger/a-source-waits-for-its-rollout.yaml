description: A paused Deployment never gets the label, so its source is never deleted.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: deployment/blue
    with: {spec: {paused: true}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: not Merged
    because: "SourceWaiting: blue has ready pods that"
    for: 30m
  - expect: service/blue
  - patch: deployment/blue
    with: {spec: {paused: false}}
  - expect: svcmergerobj/web
    is: Merged
