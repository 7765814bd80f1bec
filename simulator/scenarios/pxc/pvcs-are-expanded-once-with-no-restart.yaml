description: A claim of 6G is asked for 6Gi. It grows, the StatefulSet is replaced once, and no pod restarts.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 2, volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 6G}}}}}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 6Gi}}}}}}}
  - expect: pxc/db
    is: initializing
    has: {metadata: {annotations: {percona.com/pvc-resize-in-progress: "*"}}}
    within: 10s
    fleeting: true
  - expect: pvc
    count: 2
    has: {status: {capacity: {storage: 6Gi}}}
  - expect: statefulset/db-pxc
    has: {spec: {volumeClaimTemplates: [spec: {resources: {requests: {storage: 6Gi}}}]}}
  - expect: pxc/db
    is: ready
    has: {metadata: {annotations: {percona.com/pvc-resize-in-progress: null}}}
  - expect: quiet
    for: 1m
  - expect: history
    of: [delete statefulset/*, delete pod/*]
    equals: [delete statefulset/db-pxc]
