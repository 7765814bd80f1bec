description: >
  Helm or Argo CD makes a deleted source again. It is not fought over, one Warning suggests Keep, and rollback
  finishes.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - expect: svcmergerobj/web
    is: Merged
    has: {status: {sources: [{state: Recreated}]}}
  - patch: svcmergerobj/web
    with: {spec: {sources: Keep}}
  - expect: svcmergerobj/web
    has: {status: {sources: [{state: Kept}]}}
  - patch: svcmergerobj/web
    with: {spec: {sources: Delete}}
  - expect: service/blue
    for: 10m
  - expect: events
    where: {reason: SourceRecreated}
    count: 1
    has: {message: "*sources: Keep"}
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    is: gone
  - expect: history
    of: [create service/blue, delete service/blue]
    equals: [create service/blue, delete service/blue, create service/blue]
