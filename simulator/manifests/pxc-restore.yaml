apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBClusterRestore
metadata: {name: back}
spec: {pxcCluster: db, backupName: first}
