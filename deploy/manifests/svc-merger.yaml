# Generated from the chart by `make manifests`. docs/operating.md says how to install it.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quorate-svc-merger
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: svc-merger-operator
      app.kubernetes.io/instance: "quorate"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate-svc-merger
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-svc-merger-edit
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [newproj.controller.proj]
    resources: [svcmergerobjs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-svc-merger-view
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [newproj.controller.proj]
    resources: [svcmergerobjs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-svc-merger
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
rules:
  # Everything svc-merger-operator may do. The simulator grants exactly these rules, so a missing one fails a scenario.
  - apiGroups: [newproj.controller.proj]
    resources: [svcmergerobjs]
    verbs: [get, list, watch, patch]
  - apiGroups: [newproj.controller.proj]
    resources: [svcmergerobjs/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorate-svc-merger
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorate-svc-merger }
subjects:
  - { kind: ServiceAccount, name: quorate-svc-merger, namespace: "quorate-system" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorate-svc-merger-lease
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: svc-merger-operator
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
    resourceNames: [quorate-svc-merger]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quorate-svc-merger-lease
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: quorate-svc-merger-lease }
subjects:
  - { kind: ServiceAccount, name: quorate-svc-merger, namespace: "quorate-system" }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate-svc-merger
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: svc-merger-operator
      app.kubernetes.io/instance: "quorate"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: quorate
        app.kubernetes.io/name: svc-merger-operator
        app.kubernetes.io/part-of: quorate
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: quorate-svc-merger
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
              app.kubernetes.io/name: svc-merger-operator
              app.kubernetes.io/instance: "quorate"
      containers:
        - name: operator
          image: "quorate.invalid/svc-merger-operator:0.2.0"
          imagePullPolicy: IfNotPresent
          args: [run]
          env:
            - { name: QUORATE_LEASE_NAMESPACE, value: "quorate-system" }
            - { name: QUORATE_LOG_FORMAT, value: "text" }
            - { name: QUORATE_LOG, value: "info" }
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-svc-merger
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [newproj.controller.proj]
        apiVersions: ["*"]
        resources: [svcmergerobjs]
        operations: [CREATE, UPDATE]
  matchConditions:
    # Finalizers and labels ask for nothing new, and the operator and the garbage collector must be able to write them.
    - name: spec-is-new
      expression: request.operation == 'CREATE' || object.spec != oldObject.spec
  # The cost limit of an expression allows two checks, so these are for the whole namespace and not for each source.
  validations:
    - expression: authorizer.group('').resource('services').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      message: a merge needs the right to get services in its namespace
    - expression: authorizer.group('').resource('services').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: a merge needs the right to create services in its namespace
    - expression: >-
        object.spec.sources != 'Delete' ||
        authorizer.group('').resource('services').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      message: "spec.sources: Delete needs the right to delete services in this namespace; set it to Keep"
    - expression: >-
        object.spec.sources != 'Alias' ||
        authorizer.group('').resource('services').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: "spec.sources: Alias needs the right to patch services in this namespace; set it to Keep"
    - expression: >-
        object.spec.strategy == 'EndpointSlices' ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: "spec.strategy: PodLabels needs the right to patch deployments in this namespace; use EndpointSlices"
    - expression: >-
        object.spec.strategy == 'EndpointSlices' ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: "spec.strategy: PodLabels needs the right to patch statefulsets in this namespace; use EndpointSlices"
    - expression: >-
        object.spec.strategy == 'EndpointSlices' ||
        authorizer.group('apps').resource('daemonsets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: "spec.strategy: PodLabels needs the right to patch daemonsets in this namespace; use EndpointSlices"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorate-svc-merger
  labels:
    app.kubernetes.io/name: svc-merger-operator
    app.kubernetes.io/instance: "quorate"
    app.kubernetes.io/part-of: quorate
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: quorate-svc-merger
  validationActions: [Deny]
# Checksum of this file and the chart: 3509289192
