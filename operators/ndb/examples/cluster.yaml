# Two management nodes, two data nodes and two SQL servers, sized for a laptop. Clients connect to the Service
# `db-mysqld-ready`.
#
# The operator generates root's password (Secret `db-mysqld-root-password`). That and the volumes outlive the cluster.
apiVersion: mysql.oracle.com/v1
kind: NdbCluster
metadata:
  name: db
spec:
  # Each row is on two data nodes, so that one can restart while the other serves.
  redundancyLevel: 2

  managementNode:
    ndbPodSpec:
      # A ResourceQuota may require all four. Without `resources`, the operator sets only a memory request.
      resources:
        requests: { cpu: 10m, memory: 64Mi }
        limits: { cpu: "2", memory: 256Mi }
      # The pods of each type are spread evenly over the machines that can take them, so two of a type share a machine
      # only when there are too few.
      topologySpreadConstraints: &spread
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor

  dataNode:
    nodeCount: 2
    ndbPodSpec:
      resources:
        requests: { cpu: 20m, memory: 400Mi }
        limits: { cpu: "2", memory: 1Gi }
      topologySpreadConstraints: *spread
    # About 310 MiB of memory for each node, and room for 20 MiB of rows. In production start from NDB's defaults.
    config:
      DataMemory: 20M
      SharedGlobalMemory: 20M
      DiskPageBufferMemory: 4M
      RedoBuffer: 4M
      LongMessageBuffer: 4M
      NoOfFragmentLogFiles: 4
      FragmentLogFileSize: 12M
      TransactionMemory: 16M
      MaxNoOfConcurrentOperations: 4096
      MaxNoOfConcurrentTransactions: 256
      TotalSendBufferMemory: 4M
      BackupLogBufferSize: 2M
      TimeBetweenGlobalCheckpoints: 200
    # Without this, and for the servers, the operator sizes a claim of the default StorageClass.
    pvcSpec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 1Gi

  mysqlNode:
    nodeCount: 2
    ndbPodSpec:
      resources:
        requests: { cpu: 20m, memory: 400Mi }
        limits: { cpu: "2", memory: 1Gi }
      topologySpreadConstraints: *spread
    # About 240 MiB of memory for each server, half of what the defaults take.
    myCnf: |
      [mysqld]
      performance-schema=0
      innodb-buffer-pool-size=16M
      innodb-redo-log-capacity=8M
