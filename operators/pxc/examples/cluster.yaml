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
  crVersion: 1.15.0

  pxc:
    size: 3
    image: quorate.invalid/mariadb-galera:11.8
    # The default is Always, which fails for an image that was loaded into the node and is in no registry.
    imagePullPolicy: IfNotPresent
    # A pod that uses more memory than it requests is the first to be evicted.
    resources:
      requests: { cpu: 20m, memory: 512Mi }
      limits: { cpu: "2", memory: 1Gi }
    # This meets the Pod Security Standard `restricted`, with the image's user or one that the platform assigns.
    containerSecurityContext: &restricted
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities: { drop: [ALL] }
      seccompProfile: { type: RuntimeDefault }
    # The pods are spread evenly over the machines that can take them, so they share one only when there are too few.
    # This takes the place of the default anti-affinity, under which the cluster would not start on a single machine.
    topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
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
    # From crVersion 1.15.0 on, any image with HAProxy 2.6 or later and a shell will do.
    image: quorate.invalid/pxc-haproxy:0.2.0
    imagePullPolicy: IfNotPresent
    resources:
      requests: { cpu: 10m, memory: 128Mi }
      limits: { cpu: "1", memory: 256Mi }
    sidecarResources:
      requests: { cpu: 10m, memory: 16Mi }
      limits: { cpu: 500m, memory: 128Mi }
    containerSecurityContext: *restricted
    topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
    affinity:
      antiAffinityTopologyKey: none
    readinessProbes:
      initialDelaySeconds: 3
---
# Galera's ports carry replication and whole copies of the data, so only the cluster's own nodes may reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: db-pxc
spec:
  podSelector: &nodes
    matchLabels:
      app.kubernetes.io/instance: db
      app.kubernetes.io/component: pxc
  policyTypes: [Ingress]
  ingress:
    # Clients and the proxies use 3306, 33060 and 33062. The operator and the proxies reach each agent on 33065.
    - ports:
        - { port: 3306 }
        - { port: 33060 }
        - { port: 33062 }
        - { port: 33065 }
    - from:
        - podSelector: *nodes
    # The Jobs of backups, and the collector of logs, read from the nodes.
    - from:
        - podSelector:
            matchLabels:
              quorate.dev/backup-cluster: db
      ports:
        - { port: 33066 }
