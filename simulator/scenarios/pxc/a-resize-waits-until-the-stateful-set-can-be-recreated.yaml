description: A stranger holds a ConfigMap's name, so no new StatefulSet would be made. The old one stays until that is mended.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: db-pxc-hookscript}}
  - patch: pxc/db
    with: {spec: {pxc: {hookScript: "true", volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 2Gi}}}}}}}
  - expect: pvc
    has: {status: {capacity: {storage: 2Gi}}}
  - expect: statefulset/db-pxc
    has: {spec: {volumeClaimTemplates: [spec: {resources: {requests: {storage: 1Gi}}}]}}
    for: 20s
  - delete: configmap/db-pxc-hookscript
  - expect: statefulset/db-pxc
    has: {spec: {volumeClaimTemplates: [spec: {resources: {requests: {storage: 2Gi}}}]}}
  - expect: pxc/db
    is: ready
