description: >
  Nodes with and without TLS cannot talk, so the switch waits until all of them are down, even across a resize. An unsafe
  size does not keep TLS off.
steps:
  - {apply: ../../../operators/pxc/examples/cluster.yaml, with: {spec: {allowUnsafeConfigurations: true, tls: {enabled: false}, pxc: {size: 2}, haproxy: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {tls: null}}}
  - {expect: pxc/db, is: ready, because: TLS stays off}
  - {patch: pxc/db, with: {spec: {pxc: {volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 2Gi}}}}}}}}
  - {expect: statefulset/db-pxc, has: {spec: {volumeClaimTemplates: [spec: {resources: {requests: {storage: 2Gi}}}]}}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], tls: false, outages: 0}, for: 30s}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], writer: db-pxc-0, tls: true, hasLostWrites: false}}
