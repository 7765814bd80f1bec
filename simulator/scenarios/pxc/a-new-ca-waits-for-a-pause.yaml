description: >
  The user's certificate comes back under another authority. No node is lost over it, not even one that restarts, and the
  proxies go on verifying the nodes. A pause brings the new authority in.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-ssl}, stringData: {ca.crt: one, tls.crt: leaf-1, tls.key: key-1}}
  - {apply: ../../../operators/pxc/examples/cluster.yaml, with: {spec: {allowUnsafeConfigurations: true, pxc: {size: 2}, haproxy: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-ssl}, stringData: {ca.crt: two, tls.crt: leaf-2, tls.key: key-2}}
  - {expect: pxc/db, is: ready, because: another authority}
  - {expect: events, where: {type: Warning, reason: Tls}}
  - {expect: history, of: [delete pod/*], equals: [], for: 30s}
  - delete: pod/db-pxc-1
  - {expect: galera/db, has: {primary: [db-pxc-0]}}
  - {expect: galera/db, has: {primary: [db-pxc-0, db-pxc-1], outages: 0}}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused}
  - {patch: pxc/db, with: {spec: {pause: false}}}
  - {expect: pxc/db, is: ready, has: {status: {message: null}}}
  - {expect: secret/internal-db, has: {data: {ca.crt: dHdv}}}
  - {expect: galera/db, has: {writer: db-pxc-0, hasLostWrites: false}}
