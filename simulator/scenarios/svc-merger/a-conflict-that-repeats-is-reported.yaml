description: Every write to an EndpointSlice gets a 409. That cannot be a stale cache for ever, so it is reported.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - {inject: conflicting-writes, into: endpointslices}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - {expect: svcmergerobj/web, is: not Merged, because: "ErrorReconcile*could not apply EndpointSlice"}
  - {expect: events, where: {type: Warning, reason: ErrorReconcile}}
  - heal: conflicting-writes
  - {expect: svcmergerobj/web, is: Merged}
