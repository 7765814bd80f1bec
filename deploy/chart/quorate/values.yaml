image:
  # Images are named <registry>/<program>:<tag>, as `make images` builds them. None is published, so set this to your
  # own registry. The default never resolves (RFC 2606), so it suits only images that were loaded into the nodes.
  registry: quorate.invalid
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, for the operators' own pods. A database pod pulls the agent from the same registry, so it also
  # tries these names in its own namespace.
  pullSecrets: []

# The one namespace to serve. Empty means all. When it is set, the operators get no cluster-wide rights, except
# for an operator with `watchNodes: true`.
watchNamespace: ""

# kubernetes or openshift, where pods get their user and group ids from the platform. Empty means that it is detected.
platform: ""

log:
  # text or json
  format: text
  # A level, or directives such as "info,quorate_rsm=debug".
  filter: info

metrics:
  # The first three need the Prometheus Operator. Their labels are what your Prometheus selects by.
  # This one scrapes the operators.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # This one scrapes HAProxy, and the servers of each cluster that has spec.metrics.enabled.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # The rules in alerts.yaml. They cover every operator that is scraped, so enable them in one release only.
  prometheusRule:
    enabled: false
    labels: {}
  # dashboard.json in a ConfigMap with the label grafana_dashboard, which the sidecar of Grafana's chart looks for.
  dashboard:
    enabled: false
    labels: {}

# For the operators' pods.
nodeSelector: {}
tolerations: []
# Empty means that an operator's replicas run on different nodes, if more than one takes pods.
affinity: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# Each operator has a block below. docs/operating.md says how its resources were chosen, and when to raise them.

# ReplicatedStateMachine
rsm:
  enabled: true
  # One acts at a time; any others stand by.
  replicas: 2
  resources:
    requests: { cpu: 10m, memory: 32Mi }
    limits: { memory: 256Mi }
  # Label and select children as KubeBlocks does.
  compatibilityMode: false
  # Notice drains and lost nodes. That takes the cluster-wide right to read Nodes and PersistentVolumes, so null means
  # "unless watchNamespace is set".
  watchNodes: null
  # Replace a member whose volume was on a node that has been deleted or out of service for this long.
  replaceLostMembers: true
  replaceAfterSeconds: 300
  # How long a join, log sync, promote or leave Job may run.
  actionDeadlineSeconds: 600
  # The requests and limits of the containers that the operator adds: its agent, and each probe command and Job. null
  # means the defaults in docs/operating.md. A value replaces the whole default.
  agentResources: null
  actionResources: null

# PerconaXtraDBCluster
pxc:
  enabled: true
  # One acts at a time; any others stand by.
  replicas: 2
  resources:
    requests: { cpu: 10m, memory: 32Mi }
    limits: { memory: 256Mi }
  # These three are as for rsm.
  watchNodes: null
  replaceLostMembers: true
  replaceAfterSeconds: 300
  # The DNS domain of the Kubernetes cluster. Empty means the one that the operator's own pod is in.
  clusterDomain: ""

# NdbCluster
ndb:
  enabled: true
  # One acts at a time; any others stand by.
  replicas: 2
  resources:
    requests: { cpu: 10m, memory: 32Mi }
    limits: { memory: 256Mi }
  # These three are as for rsm.
  watchNodes: null
  replaceLostMembers: true
  replaceAfterSeconds: 300
  # As for pxc.
  clusterDomain: ""
  # Make the nodes and servers log much more.
  debugNodes: false
  hardening:
    # Run NDB's pods without root, capabilities or, but for servers, a writable root file system. On OpenShift they
    # always run so, with the ids that it assigns.
    enabled: false
    # Leave the next three to the platform.
    platformAssignsIds: false
    # 27 is `mysql` in Oracle's image.
    runAsUser: 27
    runAsGroup: 27
    fsGroup: 27

# SvcMergerObj
svcMerger:
  enabled: true
  # One acts at a time; any others stand by.
  replicas: 2
  resources:
    requests: { cpu: 10m, memory: 32Mi }
    limits: { memory: 256Mi }
  # Refuse a merge whose author could not do by hand what it asks for. Needs Kubernetes 1.30, and is a cluster-wide
  # object even with watchNamespace. Without it, whoever may write a merge can have any Service in that namespace
  # deleted, so the built-in `edit` role then does not include merges.
  admissionPolicy: true
