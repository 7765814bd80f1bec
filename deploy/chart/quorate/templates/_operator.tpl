{{/* All that each operator has. Takes `root`, `name`, `values` (its block of the values) and `env` (its own settings). */}}

{{- define "quorate.operator" -}}
{{ include "quorate.rbac" . }}
---
{{ include "quorate.deployment" . }}
{{- if gt (int .values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quorate-{{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "quorate.selector" . | nindent 6 }}
{{- end }}
{{- /* The brackets are for `helm upgrade --reuse-values`, which brings no new defaults. */}}
{{- if ((.root.Values.metrics).serviceMonitor).enabled }}
---
{{ include "quorate.monitor" . }}
{{- end }}
{{- end }}
