description: The original's CRD has no place for snapshots. No source is deleted, since none could be restored.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {expect: pods, count: 4, is: Ready}
  - patch: crd/svcmergerobjs.newproj.controller.proj
    with: [{op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/status, value: {type: object}}]
  - apply: ../../../operators/svc-merger/examples/merge.yaml
  - expect: service/blue
    for: 5m
