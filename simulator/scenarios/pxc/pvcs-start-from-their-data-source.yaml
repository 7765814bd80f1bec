description: >
  The claims get the spec's dataSource and selector. A StatefulSet cannot change them, so when the spec does, the status
  says what to do.
steps:
  - apply: ../../manifests/pxc.yaml
    with:
      spec:
        pxc:
          size: 1
          volumeSpec:
            persistentVolumeClaim: &source
              dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
              selector: {matchLabels: {disk: fast}}
  - {expect: pvc/datadir-db-pxc-0, has: {spec: *source}}
  - {expect: events, where: {type: Warning, reason: PasswordsGenerated}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: {dataSource: {name: tuesday}}}}}}}
  - {expect: pxc/db, is: ready, because: --cascade=orphan}
  - {delete: statefulset/db-pxc, cascade: orphan}
  - {expect: statefulset/db-pxc, has: {spec: {volumeClaimTemplates: [spec: {dataSource: {name: tuesday}}]}}}
  - {expect: pxc/db, is: ready, has: {status: {message: null}}}
  - {expect: history, of: [delete pod/*], equals: []}
