description: An NDB cluster takes a new DataMemory one node at a time, and then grows by a node group, and never stops.
steps:
  - say: Management nodes start first, then the data nodes, then the servers.
  - apply: ../../../operators/ndb/examples/cluster.yaml
  - expect: ndb/db
    is: UpToDate

  - say: A new DataMemory restarts every pod, and never both data nodes of the group.
  - patch: ndb/db
    with: {spec: {dataNode: {config: {DataMemory: 30M}}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {nodes: {db-ndbmtd-0: {config: {DataMemory: 30M}}, db-ndbmtd-1: {config: {DataMemory: 30M}}}}

  - say: Two more data nodes. All learn of them first; then they start, get a group, and get their share of each table.
  - patch: ndb/db
    with: {spec: {dataNode: {nodeCount: 4}}}
  - expect: ndb/db
    is: UpToDate
  - expect: ndb-engine/db
    has: {groups: [[3, 4], [5, 6]], tables: {shop.order-items: 4}, outages: 0, uncleanStops: []}
