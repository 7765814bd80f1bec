description: >
  A leader stalls while it restores a source, and the source is listed again before its request arrives. Nobody else has
  made that Service, so the successor deletes it again.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {apply: ../../../operators/svc-merger/examples/merge.yaml, with: {spec: {services: [green]}}}
  - {expect: svcmergerobj/web, is: Ready}
  - {expect: service/green, is: gone}
  - {expect: history, of: [create service/green], equals: [create service/green]}
  - mishap: old-leader:2
  - {patch: svcmergerobj/web, with: {spec: {services: [blue]}}}
  - wait: 1s
  - {patch: svcmergerobj/web, with: {spec: {services: [green]}}}
  - {expect: history, of: [create service/green, delete service/green], equals: [create service/green, delete service/green]}
  - {expect: svcmergerobj/web, has: {status: {sources: [{name: green, state: Deleted}]}}}
