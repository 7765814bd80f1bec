apiVersion: quorate.dev/v1alpha1
kind: NdbClusterRestore
metadata: {name: back}
spec: {clusterName: db, backupName: first}
