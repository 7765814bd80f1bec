# kind installs this. The controller manager's built-in provisioner makes the volumes, under /tmp/hostpath_pv.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: { storageclass.kubernetes.io/is-default-class: "true" }
provisioner: kubernetes.io/host-path
