# One node with an encrypted bucket and a claim for its backups. A scenario can give it any size.
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata:
  name: db
spec:
  crVersion: 1.14.0
  allowUnsafeConfigurations: true
  pxc:
    size: 1
    image: quorate.invalid/mariadb-galera:11.8
    readinessProbes: {initialDelaySeconds: 3, periodSeconds: 3}
    volumeSpec: &claim
      persistentVolumeClaim:
        resources:
          requests:
            storage: 1Gi
  backup:
    storages:
      s3: {type: s3, s3: {bucket: backups, credentialsSecret: s3}, encryptionSecret: key}
      disk: {type: filesystem, volume: *claim}
