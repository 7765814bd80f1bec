apiVersion: quorate.dev/v1alpha1
kind: ReplicatedStateMachineRestore
metadata: {name: back}
spec: {clusterName: etcd, backupName: first}
