description: The original svc-merger's own manifests, unchanged.
steps:
  - apply: "UPSTREAM/deploy.yml"
  - apply: "UPSTREAM/service.yaml"
  - {expect: pods, count: 10, is: Ready}

  - say: A merge that only lists the three Services gives the original's merged Service, with no restart.
  - apply:
      apiVersion: newproj.controller.proj/v1
      kind: SvcMergerObj
      metadata: {name: merge}
      spec: {services: [web-1-svc, web-2-svc, web-3-svc]}
  - expect: svcmergerobj/merge
    is: Merged
    has: {status: {readyEndpoints: 10}}
  - {expect: services, count: 4}
  - expect: service/merged-service
    has:
      metadata: {name: merged-service}
      spec: {type: ClusterIP, ports: [{name: merged-service-port, protocol: TCP, port: 89, targetPort: 8080}]}
    routesTo: [web-1-*, web-1-*, web-1-*, web-2-*, web-2-*, web-2-*, web-3-*, web-3-*, web-3-*, web-3-*]
  - expect: endpointslices
    labels: {kubernetes.io/service-name: merged-service}
    count: 1
    has: {ports: [{name: merged-service-port, port: 8080}]}

  - say: Its other manifests fit too.
  - apply: "UPSTREAM/new_deploy.yaml"
  - apply: "UPSTREAM/new_svc.yaml"
  - apply: "UPSTREAM/lb.yaml"
  - apply: "UPSTREAM/pod.yml"
  - patch: svcmergerobj/merge
    with: {spec: {services: [web-2-svc, web-3-svc, web-5-svc, web-6-svc, decrypt-svc]}}
  - expect: svcmergerobj/merge
    has: {status: {readyEndpoints: 13, sources: [{name: decrypt-svc, reason: Selectorless}, {name: web-6-svc, state: Kept}]}}
  - expect: service/web-1-svc
    has: {spec: {selector: {app: web1}, ports: [{port: 80, targetPort: 8080}]}}
  - apply: "UPSTREAM/newproj_v1_svcmergerobj.yaml"
  - expect: svcmergerobj/svcmergerobj-sample-new
    has: {status: {sources: [{reason: NotFound}, {reason: NotFound}]}}
  - expect: history
    of: [delete pod/*]
    equals: []
