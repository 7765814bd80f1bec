description: The exporter's sidecar starts with a new cluster. Its account outlasts the loss of its Secret, and is locked with it.
steps:
  - {apply: ../../manifests/ndb.yaml, with: {spec: {metrics: {enabled: true}}}}
  - {expect: ndb/db, is: Ready, has: {status: {users: [{name: quorate-exporter, state: Ready}]}}}
  - {expect: ndb-engine/db, has: {users: {quorate-exporter: {grants: [PROCESS], isLocked: false}}}}
  - {delete: secret/db-custom-user-secret}
  - {expect: secret/db-custom-user-secret}
  - {patch: ndb/db, with: {spec: {metrics: null}}}
  - {expect: ndb/db, is: Ready, has: {status: {users: null}}}
  - {expect: ndb-engine/db, has: {users: {quorate-exporter: {isLocked: true}}}}
