description: Under PodLabels joining and leaving each roll a workload once, and touch nothing but one label.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: deployment/blue
    with: {spec: {template: {metadata: {labels: {name: mine}}}}}
  - wait: 1m
  - {expect: history, of: [create rs/*], equals: [create rs/blue-*, create rs/green-*, create rs/blue-*]}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    has: {spec: {selector: {merge.newproj.controller.proj/web: "true"}, ports: [{targetPort: http}]}}
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - expect: history
    of: [create rs/*, delete service/*, "* deployment/green"]
    equals: [create rs/blue-*, delete service/blue]

  - say: The label is put back when something strips it.
  - patch: deployment/blue
    with: {spec: {template: {metadata: {labels: {merge.newproj.controller.proj/web: null}}}}}
  - expect: deployment/blue
    has: {spec: {template: {metadata: {labels: {merge.newproj.controller.proj/web: "true", name: mine}}}}}
  - expect: quiet
    for: 2m

  - say: It is removed at the end, though the pods have been replaced since.
  - delete: pods
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: pods
    labels: {app: blue}
    has: {metadata: {labels: {merge.newproj.controller.proj/web: null, name: mine}}}
  - expect: service/blue
    routesTo: [blue-*, blue-*]
