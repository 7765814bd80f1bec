apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBClusterBackup
metadata: {name: first}
spec: {pxcCluster: db, storageName: s3}
