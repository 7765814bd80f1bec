description: >
  A leader stalls while it deletes a source, and the merge is deleted before its request arrives. The successor makes
  that request fail before it gives up the snapshot.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {apply: ../../../operators/svc-merger/examples/merge.yaml, with: {spec: {services: [green], sources: Keep}}}
  - {expect: svcmergerobj/web, is: Ready}
  - {expect: quiet, for: 10s}
  - mishap: old-leader:3
  - {patch: svcmergerobj/web, with: {spec: {sources: Delete}}}
  - wait: 1s
  - delete: svcmergerobj/web
  - {expect: svcmergerobj/web, is: gone}
  - wait: 30s
  - {expect: history, of: [update service/green, delete service/green], equals: [update service/green]}
