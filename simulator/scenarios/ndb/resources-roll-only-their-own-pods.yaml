description: An edit of resources is a restart like any other. A limit below the estimate caps the request.
steps:
  - apply: ../../manifests/ndb.yaml
  - expect: ndb/db
    is: UpToDate
  - patch: ndb/db
    with: {spec: {dataNode: {ndbPodSpec: {resources: {limits: {memory: 400Mi}}}}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-ndbmtd-0, delete pod/db-ndbmtd-1]
  - expect: pod/db-ndbmtd-1
    has: {spec: {containers: [{resources: {requests: {memory: 400Mi}, limits: {memory: 400Mi}}}]}}
  - patch: ndb/db
    with: {spec: {managementNode: {ndbPodSpec: {resources: {requests: {cpu: 100m}}}}}}
  - expect: ndb/db
    is: UpToDate
  - expect: history
    of: [delete pod/*]
    equals: [delete pod/db-mgmd-1, delete pod/db-mgmd-0]
