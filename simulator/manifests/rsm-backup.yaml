apiVersion: quorate.dev/v1alpha1
kind: ReplicatedStateMachineBackup
metadata: {name: first}
spec: {clusterName: etcd, storageName: s3}
