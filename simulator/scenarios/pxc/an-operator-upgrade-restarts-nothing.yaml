description: Nodes and proxies keep their init image through an upgrade and a resize, each until its own template changes.
flags: {pxc: [--init-image, "operator:1"]}
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}, haproxy: {enabled: true, size: 1, image: "proxy:1"}}}
  - {expect: pxc/db, is: ready}
  - upgrade: {pxc: [--init-image, "operator:2"]}
  - {expect: quiet, for: 1m}
  - patch: pxc/db
    with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 2Gi}}}}}}}
  - expect: statefulset/db-pxc
    has: {spec: {volumeClaimTemplates: [spec: {resources: {requests: {storage: 2Gi}}}]}}
  - {expect: pxc/db, is: ready}
  - {expect: history, of: [delete pod/*], equals: [], for: 1m}
  - patch: pxc/db
    with: {spec: {haproxy: {annotations: {restarted: once}}}}
  - {expect: pod/db-haproxy-0, has: {spec: {initContainers: [image: "operator:2"]}}}
  - {expect: pxc/db, is: ready}
  - {expect: pod/db-pxc-0, has: {spec: {initContainers: [image: "operator:1"]}}}
  - {expect: history, of: [delete pod/*], equals: [delete pod/db-haproxy-0]}
