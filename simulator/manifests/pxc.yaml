# The example without its proxies and at any size, for scenarios that need no proxy and are cheaper to explore so.
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata:
  name: db
spec:
  crVersion: 1.14.0
  allowUnsafeConfigurations: true
  pxc:
    size: 3
    image: quorate.invalid/mariadb-galera:11.8
    readinessProbes: {initialDelaySeconds: 3, periodSeconds: 3}
    volumeSpec:
      persistentVolumeClaim:
        resources:
          requests:
            storage: 1Gi
