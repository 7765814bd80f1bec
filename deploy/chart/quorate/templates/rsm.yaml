{{- /* The ReplicatedStateMachine operator. */}}
{{- if .Values.rsm.enabled }}
{{- $watchNodes := ternary .Values.rsm.watchNodes (empty .Values.watchNamespace) (kindIs "bool" .Values.rsm.watchNodes) }}
{{- $env := dict
  "RSM_AGENT_IMAGE" (include "quorate.image" (dict "root" . "name" "rsm-agent"))
  "RSM_COMPATIBILITY_MODE" .Values.rsm.compatibilityMode
  "RSM_WATCH_NODES" $watchNodes
  "RSM_ACTION_DEADLINE_SECONDS" (int64 .Values.rsm.actionDeadlineSeconds)
}}
{{- $operator := dict "root" . "name" "rsm" "values" .Values.rsm "env" $env }}
{{ include "quorate.operator" $operator }}
{{- if and $watchNodes .Values.watchNamespace }}
{{- $name := printf "quorate-rsm-nodes-%s" .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" $operator | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" $operator | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: quorate-rsm, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
{{- end }}
