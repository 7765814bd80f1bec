description: With several machines in each zone, no zone holds both data nodes, or one of them and the arbitrator.
steps:
  - {addNode: node-1b, zone: zone-1}
  - {addNode: node-1c, zone: zone-1}
  - {addNode: node-1d, zone: zone-1}
  - {addNode: node-2b, zone: zone-2}
  - {addNode: node-3b, zone: zone-3}
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: Ready, has: {status: {arbitrator: db-mgmd-0}}}
  - {expect: pod/db-mgmd-0, has: {spec: {nodeName: node-1*}}, within: 0s}
  - {expect: pods, labels: {mysql.oracle.com/node-type: ndbmtd}, where: {spec: {nodeName: node-2*}}, count: 1, within: 0s}
  - {expect: pods, labels: {mysql.oracle.com/node-type: ndbmtd}, where: {spec: {nodeName: node-3*}}, count: 1, within: 0s}
