description: The schema and its rules refuse these at once, with the field and the remedy.
steps:
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [blue, blue]}}
    refused: services*uplicate
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [other/blue]}}
    refused: spec.services[0]
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {services: [web]}}
    refused: serviceName must not be one of services
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {serviceName: 1st}}
    refused: spec.serviceName
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {ports: []}}
    refused: spec.ports
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {ports: [{name: a, port: 1}, {name: a, port: 2}]}}
    refused: spec.ports*a name of its own
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {ports: [{name: a, port: 1}, {name: b, port: 1}]}}
    refused: spec.ports*same number and protocol
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {ports: [{name: a, port: 1, nodePort: 30001}]}}
    refused: needs type NodePort
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {type: ExternalName}}
    refused: spec.type
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {ports: [{name: a, port: 1, targetPort: "8080"}]}}
    refused: spec.ports[0].targetPort
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {ports: [{name: a, port: 1, targetPort: 70000}]}}
    refused: spec.ports[0].targetPort
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {serviceName: other}}
    refused: spec.serviceName*cannot be changed
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {strategy: PodLabels}}
    refused: spec.strategy*cannot be changed
