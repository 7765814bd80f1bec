# Three Galera nodes behind two HAProxy pods. Clients write through the Service `db-haproxy`, and
# `db-haproxy-replicas` spreads reads over all nodes.
#
# The operator generates the passwords (Secret `db-secrets`) and signs the certificates (`db-ssl`, `db-ssl-internal`).
# To supply your own, create those Secrets first.
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata:
  name: db
spec:
  crVersion: 1.14.0
  # Replaces one pod at a time, the writer last.
  updateStrategy: SmartUpdate

  pxc:
    size: 3
    image: quorate.invalid/mariadb-galera:11.8
    # The default is Always, which fails for an image that was loaded into the node and is in no registry.
    imagePullPolicy: IfNotPresent
    # Lets the pods share a machine, as they must on kind. In production remove this, here and under `haproxy`.
    affinity:
      antiAffinityTopologyKey: none
    # The defaults, 15 s and 30 s, add up to half a minute to each step of an update.
    readinessProbes:
      initialDelaySeconds: 3
      periodSeconds: 3
    volumeSpec:
      persistentVolumeClaim:
        resources:
          requests:
            storage: 1Gi

  haproxy:
    enabled: true
    size: 2
    image: quorate.invalid/pxc-haproxy:0.2.0
    imagePullPolicy: IfNotPresent
    affinity:
      antiAffinityTopologyKey: none
    readinessProbes:
      initialDelaySeconds: 3
