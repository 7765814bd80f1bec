{{- if ((.Values.metrics).dashboard).enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-dashboard" .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) (.Values.metrics.dashboard.labels | default dict) (dict "grafana_dashboard" "1" "app.kubernetes.io/part-of" "quorate") | toYaml | nindent 4 }}
data:
  quorate.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
