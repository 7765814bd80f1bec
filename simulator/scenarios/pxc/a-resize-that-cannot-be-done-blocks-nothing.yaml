description: The class cannot expand, and then less is asked for. Status says so, the StatefulSet stays, and other edits apply.
steps:
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fixed}, provisioner: example.com/disk}
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1, volumeSpec: {persistentVolumeClaim: {storageClassName: fixed}}}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 2Gi}}}}}}}
  - expect: pxc/db
    is: ready
    because: must support resize
  - patch: pxc/db
    with: {spec: {pxc: {size: 2, volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 500Mi}}}}}}}
  - expect: pxc/db
    is: ready
    because: cannot shrink
    has: {status: {pxc: {ready: 2}}, metadata: {annotations: {percona.com/pvc-resize-in-progress: null}}}
  - expect: history
    of: [delete statefulset/*, delete pod/*]
    equals: []
