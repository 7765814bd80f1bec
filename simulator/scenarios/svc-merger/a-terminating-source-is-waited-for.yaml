description: Somebody's finalizer holds a deleted source. It is restored only when the old one has gone.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: service/blue
    with: {metadata: {finalizers: [example.com/hold]}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: svcmergerobj/web
    is: Merged
  - delete: svcmergerobj/web
  - expect: svcmergerobj/web
    has: {status: {readyEndpoints: 2, sources: [{state: Restoring}]}}
    for: 5m
  - patch: service/blue
    with: {metadata: {finalizers: null}}
  - {expect: svcmergerobj/web, is: gone}
  - expect: service/blue
    has: {metadata: {deletionTimestamp: null}}
