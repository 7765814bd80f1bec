apiVersion: quorate.dev/v1alpha1
kind: NdbClusterBackup
metadata: {name: first}
spec: {clusterName: db, storageName: s3}
