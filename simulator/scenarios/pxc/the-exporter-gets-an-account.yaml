description: The exporter's sidecar starts with a new cluster. Its account outlasts the loss of its Secret, and is locked with it.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {metrics: {enabled: true}}}}
  - {expect: pxc/db, is: Ready, has: {status: {users: [{name: quorate-exporter, state: Ready}]}}}
  - {expect: galera/db, has: {users: {quorate-exporter: {grants: [PROCESS], isLocked: false}}}}
  - {delete: secret/db-custom-user-secret}
  - {expect: secret/db-custom-user-secret}
  - {patch: pxc/db, with: {spec: {metrics: null}}}
  - {expect: pxc/db, is: Ready, has: {status: {users: null}}}
  - {expect: galera/db, has: {users: {quorate-exporter: {isLocked: true}}}}
