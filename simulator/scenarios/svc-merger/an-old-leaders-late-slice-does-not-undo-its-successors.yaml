description: >
  A leader stalls while it takes a source's pods out of the EndpointSlice. Its successor serves them again and deletes
  that source, so the late write must fail.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {apply: ../../../operators/svc-merger/examples/merge.yaml, with: {spec: {services: [green], sources: Keep}}}
  - {expect: svcmergerobj/web, is: Ready}
  - {expect: quiet, for: 10s}
  - mishap: old-leader:1
  - {patch: svcmergerobj/web, with: {spec: {services: [blue]}}}
  - wait: 1s
  - {patch: svcmergerobj/web, with: {spec: {services: [blue, green], sources: Delete}}}
  - {expect: service/green, is: gone}
  - wait: 30s
  - {expect: svcmergerobj/web, has: {status: {readyEndpoints: 4}}}
