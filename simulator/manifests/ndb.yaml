# The least cluster that can restart online, for scenarios that need no more and are cheaper to explore so.
apiVersion: mysql.oracle.com/v1
kind: NdbCluster
metadata:
  name: db
spec:
  dataNode:
    nodeCount: 2
    pvcSpec:
      resources:
        requests:
          storage: 1Gi
  mysqlNode:
    nodeCount: 1
