description: StatefulSets, DaemonSets and bare pods join like a Deployment's.
steps:
  - apply: &workloads
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: set}
        spec: &workload
          selector: {matchLabels: {tier: front}}
          template: {metadata: {labels: {tier: front}}, spec: {containers: [{name: web, image: web}]}}
      - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: daemon}, spec: *workload}
      - {apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {tier: bare}}, spec: {containers: [{name: web, image: web}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {tier: front}, ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: bare}, spec: {selector: {tier: bare}, ports: [{port: 80}]}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [front, bare]}}
  - expect: svcmergerobj/web
    is: Merged
  - expect: service/web
    routesTo: [set-0, daemon-*, daemon-*, daemon-*, bare]

  - say: Under PodLabels the templates are labelled, and the bare pod's source waits.
  - {apply: *workloads, namespace: labels}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    namespace: labels
    with: {spec: {services: [front, bare], strategy: PodLabels}}
  - expect: svcmergerobj/web
    namespace: labels
    has: {status: {readyEndpoints: 4, sources: [{name: bare, state: Waiting, reason: PodsNotServed}, {name: front, state: Deleted}]}}
    for: 1m
