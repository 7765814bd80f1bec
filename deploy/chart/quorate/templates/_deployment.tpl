{{/* One operator's Deployment. Takes `root`, `name`, `values` (its block of the values) and `env` (its own settings). */}}

{{- define "quorate.deployment" -}}
{{- $all := .root.Values -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate-{{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  replicas: {{ .values.replicas }}
  selector:
    matchLabels: {{- include "quorate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "quorate.labels" . | fromYaml) ($all.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $all.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: quorate-{{ .name }}
      # A Service in this namespace could otherwise add variables that look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      {{- with $all.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with $all.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $all.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $all.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with $all.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- else }}
      # The replicas share a node only if no other takes pods, so that one node's loss leaves a standby.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "quorate.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "quorate.image" (dict "root" .root "name" (printf "%s-operator" .name)) | quote }}
          imagePullPolicy: {{ $all.image.pullPolicy }}
          args: [run]
          env:
            - { name: QUORATE_LEASE_NAMESPACE, value: {{ .root.Release.Namespace | quote }} }
            - { name: QUORATE_LOG_FORMAT, value: {{ $all.log.format | quote }} }
            - { name: QUORATE_LOG, value: {{ $all.log.filter | quote }} }
            {{- with $all.watchNamespace }}
            - { name: QUORATE_NAMESPACE, value: {{ quote . }} }
            {{- end }}
            {{- range $name, $value := .env }}
            - { name: {{ $name }}, value: {{ quote $value }} }
            {{- end }}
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
          resources: {{- toYaml .values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
{{- end }}
