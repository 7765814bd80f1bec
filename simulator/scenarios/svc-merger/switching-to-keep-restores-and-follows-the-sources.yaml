description: >
  Switching to Keep restores the sources and leaves their pods in the merge. Edits of a live selector are followed.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - patch: svcmergerobj/web
    with: {spec: {sources: Keep}}
  - expect: svcmergerobj/web
    has: {status: {sources: [{state: Kept, reason: null, snapshot: null}]}}
  - expect: service/blue
    routesTo: [blue-*, blue-*]
  - expect: service/web
    routesTo: [blue-*, blue-*]
  - patch: service/blue
    with: {spec: {selector: {app: green}}}
  - expect: service/web
    routesTo: [green-*, green-*]
