# Generated from the chart by `make manifests`. docs/operating.md says how to install it.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quorate-ndb
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: ndb-operator
      app.kubernetes.io/instance: "quorate"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate-ndb
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-ndb
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
rules:
  # Everything ndb-operator may do. The simulator grants exactly these rules, so a missing one fails a scenario.
  - apiGroups: [mysql.oracle.com]
    resources: [ndbclusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [mysql.oracle.com]
    resources: [ndbclusters/status]
    verbs: [patch]
  # Owner references that block deletion need this where OwnerReferencesPermissionEnforcement is on.
  - apiGroups: [mysql.oracle.com]
    resources: [ndbclusters/finalizers]
    verbs: [update]
  # Schedules create Backups, and delete those that have expired.
  - apiGroups: [quorate.dev]
    resources: [ndbclusterbackups]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [quorate.dev]
    resources: [ndbclusterrestores]
    verbs: [get, list, watch, patch]
  - apiGroups: [quorate.dev]
    resources: [ndbclusterbackups/status, ndbclusterrestores/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch, create, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [services, configmaps, serviceaccounts]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  # To take a pod that has fallen silent out of its Services.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
  # To see drains and lost nodes, and which volumes were on them. With watchNamespace these two rules have no effect.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorate-ndb
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorate-ndb }
subjects:
  - { kind: ServiceAccount, name: quorate-ndb, namespace: "quorate-system" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorate-ndb-lease
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
rules:
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [quorate-ndb]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quorate-ndb-lease
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: quorate-ndb-lease }
subjects:
  - { kind: ServiceAccount, name: quorate-ndb, namespace: "quorate-system" }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate-ndb
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: ndb-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: ndb-operator
      app.kubernetes.io/instance: "quorate"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: quorate
        app.kubernetes.io/name: ndb-operator
        app.kubernetes.io/part-of: quorate
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: quorate-ndb
      # A Service in this namespace could otherwise add variables that look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      # The replicas share a node only if no other takes pods, so that one node's loss leaves a standby.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: ndb-operator
              app.kubernetes.io/instance: "quorate"
      containers:
        - name: operator
          image: "quorate.invalid/ndb-operator:0.2.0"
          imagePullPolicy: IfNotPresent
          args: [run]
          env:
            - { name: QUORATE_LEASE_NAMESPACE, value: "quorate-system" }
            - { name: QUORATE_LOG_FORMAT, value: "text" }
            - { name: QUORATE_LOG, value: "info" }
            - { name: NDB_AGENT_IMAGE, value: "quorate.invalid/ndb-operator:0.2.0" }
            - { name: NDB_CLUSTER_DOMAIN, value: "" }
            - { name: NDB_DEBUG_NODES, value: "false" }
            - { name: NDB_FS_GROUP, value: "27" }
            - { name: NDB_HARDEN_PODS, value: "false" }
            - { name: NDB_OPERATOR_NAMESPACE, value: "quorate-system" }
            - { name: NDB_PLATFORM_ASSIGNS_IDS, value: "false" }
            - { name: NDB_PULL_SECRETS, value: "" }
            - { name: NDB_RUN_AS_GROUP, value: "27" }
            - { name: NDB_RUN_AS_USER, value: "27" }
            - { name: QUORATE_EXPORTER_IMAGE, value: "quorate.invalid/mysqld-exporter:0.17" }
            - { name: QUORATE_REPLACE_AFTER_SECONDS, value: "300" }
            - { name: QUORATE_REPLACE_LOST_MEMBERS, value: "true" }
            - { name: QUORATE_WATCH_NODES, value: "true" }
          ports:
            - { name: admin, containerPort: 8080 }
          terminationMessagePolicy: FallbackToLogsOnError
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
# Checksum of this file and the chart: 2642769260
