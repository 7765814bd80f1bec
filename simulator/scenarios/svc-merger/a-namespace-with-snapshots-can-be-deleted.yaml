description: The namespace is deleted while a merge holds snapshots. The namespace goes away.
steps:
  - {apply: ../../../operators/svc-merger/examples/apps.yaml, namespace: shop}
  - {apply: ../../../operators/svc-merger/examples/merge.yaml, namespace: shop}
  - {expect: svcmergerobj/web, namespace: shop, is: Merged}
  - delete: namespace/shop
  - {expect: namespace/shop, is: gone, within: 1m}
